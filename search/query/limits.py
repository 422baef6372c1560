"""Bounds on what a search may ask."""

MATCHES = ("auto", "all", "any")
RANKS = ("default", "bm25", "count")

MAX_QUERY_LENGTH = 4096  # characters
MAX_EXPLAINED_LENGTH = 200  # characters; an explanation takes a search for each signal of each hit
MAX_NESTING = 32  # parentheses within parentheses

# For requests from others. A program that calls Searcher itself may ask for every hit.
MAX_LIMIT = 100
MAX_OFFSET = 10_000
