"""Reaches shards on other machines, through Ray."""
