"""One search with tantivy-py, which prints the count and the ten best URLs. Arguments: INDEX QUERY."""

import sys

import tantivy

index = tantivy.Index.open(sys.argv[1])
searcher = index.searcher()
found = searcher.search(index.parse_query(sys.argv[2], ["title", "body"], conjunction_by_default=True), 10)
print(found.count, [searcher.doc(address).get_first("url") for _, address in found.hits])
