"""Mending a campaign's key, answers and workers."""
