"""Office files for tests. Those in the archive were written by pandoc, openpyxl and LibreOffice."""

from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

_ARCHIVE = Path(__file__).with_name("kitchen-files.zip")
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def kitchen_file(suffix):
    """Documents and slides have the title "Kitchen plan", and workbooks "Stock"."""
    with ZipFile(_ARCHIVE) as archive:
        return archive.read(f"kitchen.{suffix}")


def edited(suffix, part, pattern, replacement):
    """A kitchen file with one of its parts changed."""
    with ZipFile(BytesIO(kitchen_file(suffix))) as source, ZipFile(file := BytesIO(), "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            archive.writestr(name, content.replace(pattern, replacement) if name == part else content)
    return file.getvalue()


def docx(*paragraphs, title=""):
    body = "".join(f"<p><r><t>{text}</t></r></p>" for text in paragraphs)
    parts = {
        "word/document.xml": f'<document xmlns="{_WORD}"><body>{body}</body></document>',
        "docProps/core.xml": f"<properties><title>{title}</title></properties>",
    }
    with ZipFile(BytesIO(kitchen_file("docx"))) as model:
        parts |= {name: model.read(name) for name in ("[Content_Types].xml", "_rels/.rels")}
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
