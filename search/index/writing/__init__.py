"""Builds segments from pages, and merges them."""
