"""Explaining a crawl: the report on all of it, and the story of one URL."""
