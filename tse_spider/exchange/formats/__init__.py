"""One module for each import or export format."""
