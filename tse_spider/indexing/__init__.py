"""Builds the index from the store."""
