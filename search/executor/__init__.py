"""Which pages of a segment match, and how well? A small register machine, compiled."""
