"""Explains a crawl: `tse report` for all of it, and `tse why` for one URL."""
