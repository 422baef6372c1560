"""Scrapy's commands, where TSE changes them."""
