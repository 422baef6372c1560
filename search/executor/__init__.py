"""Matches and scores the pages of each segment, with a small compiled register machine."""
