"""One reader for each document format other than HTML."""
