"""Runs the scripts of pages that need them, in a browser that has no network of its own.

The crawler makes every request for the browser. The drawn page is stored as HTML in place of the response's
body, so everything after this folder treats it as any other page.
"""
