"""Bans, adult words and click boosts."""
