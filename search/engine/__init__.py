"""Runs one search from query to hits, with spelling correction."""
