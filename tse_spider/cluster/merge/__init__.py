"""Merges the shards' stores, for the work that needs the whole link graph."""
