"""Layouts and platform exports, read as tables of votes."""
