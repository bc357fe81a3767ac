"""Spelling correction: every word of a list is a labelled vector, and its own class."""
