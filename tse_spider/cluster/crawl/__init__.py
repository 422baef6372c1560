"""Runs one crawl on many shards."""
