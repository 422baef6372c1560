"""Keeps sites fresh: when each is swept, and what is checked between sweeps."""
