"""Readers for the files that users bring: queries, references and tables."""
