"""One run of the crawler: what it was asked, when each host may be called, and what each answer means."""
