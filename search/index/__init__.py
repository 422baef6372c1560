"""The index on disk: a Whoosh index with its own codec. See docs/index-format.md."""
