"""Text analysis: tokenizing, folding and stemming. Pages and queries go through the same steps."""
