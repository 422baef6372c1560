"""The size of the index beside Tantivy's of the titles and text: `python -m bench size [CORPUS ...]`."""

import sys
from collections import Counter

from bench.corpus import tantivy_index, tse_data
from bench.tables import print_head, print_row

CORPORA = ("postgres", "gtk", "generated-4050", "20k")


def main() -> None:
    print_head("Corpus", "Tantivy MB", "TSE MB", "Times as large", "Without vectors", "MB by kind of file")
    for corpus in sys.argv[1:] or CORPORA:
        theirs = sum(path.stat().st_size for path in tantivy_index(corpus).iterdir()) / 1e6
        kinds = Counter()
        for path in (tse_data(corpus) / "index").glob("*.*"):
            kinds[path.suffix] += path.stat().st_size / 1e6
        ours, bare = kinds.total(), kinds.total() - kinds[".vectors"]
        parts = ", ".join(f"{suffix} {size:.1f}" for suffix, size in kinds.most_common() if size >= 0.05)
        print_row(
            corpus, f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.2f}", f"{bare / theirs:.2f}", parts
        )
