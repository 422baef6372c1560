"""Recognises action links: those that log out, or change something on a site, when they are fetched.

No one sign is reliable, so each has a certainty. A crawl skips the clear ones, and a logged-in crawl also
skips the doubtful ones. `url_sign` reads a URL alone, and `link_signs` adds what a page says about it.
"""

from tse_spider.extract.actions.links import link_signs
from tse_spider.extract.actions.sign import ActionSign, Certainty
from tse_spider.extract.actions.urls import url_sign

__all__ = ["ActionSign", "Certainty", "link_signs", "url_sign"]
