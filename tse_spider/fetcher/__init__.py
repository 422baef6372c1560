"""Decides when each request is sent, and what each response means."""
