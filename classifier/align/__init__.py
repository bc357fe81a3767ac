"""Pairwise alignment: score tables, seeds, bands and Smith-Waterman."""
