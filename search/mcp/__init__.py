"""A Model Context Protocol server, which lets agents search and read stored pages."""
