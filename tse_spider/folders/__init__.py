"""Crawling a folder of this machine. Only a folder that the user named as a seed is ever read."""
