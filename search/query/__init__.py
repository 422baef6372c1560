"""The query language: its parser, its tree and its limits."""
