"""Makes anydoc show where each slide of a .pptx starts, also one without a title.

anydoc marks a slide with an anchor only if some slide links to it. So each slide is given a link to itself.
"""

import re
from contextlib import suppress
from io import BytesIO
from zipfile import ZipFile

SLIDE_ANCHOR = re.compile(r"slide-\d+")

_MAX_PART_BYTES = 1 << 20
_RELATIONS = re.compile(r"ppt/slides/_rels/([\w.-]+)\.rels")
_END = b"</Relationships>"
_TO_SLIDE = (
    b'<Relationship Id="self" Target="%s"'
    b' Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"/>'
)


def with_slide_anchors(body: bytes) -> bytes:
    """The new parts are appended to the archive, so its images are not unpacked."""
    with suppress(Exception):  # zipfile reports damage in many ways, and anydoc may still read the file
        with ZipFile(file := BytesIO(body), "a") as archive:
            parts = {}
            for part in archive.infolist():
                if (slide := _RELATIONS.fullmatch(part.filename)) and part.file_size < _MAX_PART_BYTES:
                    parts[part.filename] = archive.read(part).replace(
                        _END, _TO_SLIDE % slide[1].encode() + _END
                    )
            archive.filelist[:] = [part for part in archive.filelist if part.filename not in parts]
            for name, content in parts.items():
                del archive.NameToInfo[name]
                archive.writestr(name, content)
        return file.getvalue()
    return body
