"""Models that turn text into vectors, so that texts of like meaning get like vectors."""
