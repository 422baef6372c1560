"""One search with stock Whoosh, which prints the count and the ten best URLs. Arguments: INDEX QUERY."""

import sys

from whoosh.index import open_dir
from whoosh.qparser import MultifieldParser

index = open_dir(sys.argv[1])
results = index.searcher().search(MultifieldParser(["title", "body"], index.schema).parse(sys.argv[2]))
print(len(results), [hit["url"] for hit in results])
