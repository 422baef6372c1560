"""`tse run`: a server, and a supervisor that keeps a crawl process at work on the sites that are due."""
