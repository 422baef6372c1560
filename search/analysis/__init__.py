"""What are the words of a text? Pages and queries get the same answer."""
