"""What to fetch next, and what a pass has reached. It lives in the store, and knows nothing of Scrapy."""
