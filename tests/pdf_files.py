"""Small PDF files, written by hand."""

import zlib


def pdf(*pages, title="", trailer="", forms=()):
    """Each page is its content stream. The first has a bookmark and a link over its first line."""
    first_page = 8 + len(forms)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(pages)))
    names = " ".join(f"/X{index} {8 + index} 0 R" for index in range(len(forms)))
    resources = f"/Resources << /Font << /F 3 0 R >> /XObject << {names} >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /Outlines 5 0 R /Lang (de-DE) >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 600 800] {resources} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< /Title ({title}) >>",
        "<< /First 6 0 R /Last 6 0 R >>",
        f"<< /Title (Opening) /Parent 5 0 R /Dest [{first_page} 0 R /Fit] >>",
        "<< /Subtype /Link /Rect [40 695 500 715] /A << /S /URI /URI (next.html) >> >>",
        *(_stream(form, f"/Subtype /Form /BBox [0 0 600 800] {resources}") for form in forms),
    ]
    for index, content in enumerate(pages):
        annotations = "" if index else "/Annots [7 0 R]"
        objects += [f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R {annotations} >>"]
        objects += [_stream(content)]
    parts = ["%PDF-1.4\n", *(f"{number} 0 obj\n{body}\nendobj\n" for number, body in enumerate(objects, 1))]
    position, table = len(parts[0]), f"xref\n0 {len(parts)}\n0000000000 65535 f \n"
    for part in parts[1:]:
        position, table = position + len(part), f"{table}{position:010} 00000 n \n"
    end = f"trailer\n<< /Size {len(parts)} /Root 1 0 R /Info 4 0 R {trailer} >>\nstartxref\n{position}\n%%EOF"
    return "".join([*parts, table, end]).encode("latin-1")


def lines(*texts):
    return "BT /F 12 Tf 50 700 Td 30 TL " + " T* ".join(f"({text}) Tj" for text in texts) + " ET"


def _stream(content, entries=""):
    data = zlib.compress(content.encode()).decode("latin-1")
    return f"<< {entries} /Filter /FlateDecode /Length {len(data)} >>\nstream\n{data}\nendstream"
