"""Parsers for URLs, robots.txt, sitemaps and HTTP headers. They keep no state."""
