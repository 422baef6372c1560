"""Convert every file in a folder with markitdown, on each core that it may use. Argument: FOLDER.

Each file goes straight to its converter, which spares markitdown its detection of types.
"""

import multiprocessing
import os
import sys
from pathlib import Path

from markitdown import StreamInfo, converters

CONVERTERS = {
    ".csv": converters.CsvConverter(),
    ".docx": converters.DocxConverter(),
    ".epub": converters.EpubConverter(),
    ".pptx": converters.PptxConverter(),
    ".xlsx": converters.XlsxConverter(),
}


def convert(path: Path) -> int:
    with path.open("rb") as file:
        info = StreamInfo(extension=path.suffix, charset="utf-8")
        return len(CONVERTERS[path.suffix].convert(file, info).markdown)


with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
    print(sum(pool.imap_unordered(convert, sorted(Path(sys.argv[1]).iterdir()), chunksize=4)))
