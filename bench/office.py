"""Office files to searchable pages, beside markitdown's conversion alone: `python -m bench office`.

The files are copies of the test data's docx, xlsx, pptx, epub and csv files, the formats that both read. Each
copy gains a word of its own, so that TSE cannot skip it as a duplicate. TSE reads, stores and indexes them.
markitdown only converts. Both are whole processes, start-up included, first on one core and then on two.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from bench.judgments import TEST_DATA
from bench.kernels import compile_kernels
from bench.processes import CORES, TSE, run
from bench.tables import print_head, print_row
from search import Searcher

FILES = TEST_DATA / "data/office"
SUFFIXES = (".csv", ".docx", ".epub", ".pptx", ".xlsx")
END_OF_TEXT = re.compile(rb"(?=</(?:w:t|a:t|t|p)>)")


def write_copy(source: Path, target: Path, word: bytes) -> None:
    if source.suffix == ".csv":
        target.write_bytes(source.read_bytes() + b"\n" + word)
    elif is_zipfile(source):  # an encrypted file is not
        with ZipFile(source) as original, ZipFile(target, "w", ZIP_DEFLATED) as copy:
            for part in original.infolist():
                is_text = part.filename.endswith(("xml", "html"))
                content = original.read(part)
                copy.writestr(part, END_OF_TEXT.sub(b" " + word, content, count=1) if is_text else content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=25, help="of each file")
    parser.add_argument("--files", type=Path, default=FILES, metavar="FOLDER")
    arguments = parser.parse_args()
    compile_kernels()
    print_head(
        "Cores", "Files", "Pages", "TSE, seconds (CPU)", "markitdown, seconds (CPU)", "TSE's speed (CPU)"
    )
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "files")).mkdir()
        for source in (path for path in arguments.files.iterdir() if path.suffix in SUFFIXES):
            for number in range(arguments.copies):
                write_copy(source, folder / f"{number}-{source.name}", b"copy%d" % number)
        for count in (1, 2):
            cores, data = set(sorted(CORES)[-count:]), Path(scratch, f"data-{count}")
            ours = run([TSE, "crawl", folder, "--data", data], cores)
            peer = run([sys.executable, "-m", "bench.peers.markitdown_convert", folder], cores)
            with Searcher(data) as searcher:
                pages = searcher.overview(safe=False).pages
            times = (f"{cost.seconds:.1f} ({cost.cpu_seconds:.1f})" for cost in (ours, peer))
            speed = f"{peer.seconds / ours.seconds:.1f}x ({peer.cpu_seconds / ours.cpu_seconds:.1f}x)"
            print_row(count, len(list(folder.iterdir())), pages, *times, speed)
