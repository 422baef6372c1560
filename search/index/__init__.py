"""How are pages kept on disk? A Whoosh index with a codec of its own; see docs/index-format.md."""
