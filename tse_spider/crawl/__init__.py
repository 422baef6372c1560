"""One run of the crawler: its configuration, seeds, services and summary."""
