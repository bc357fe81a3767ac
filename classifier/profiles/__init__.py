"""Profiles of many relatives: making them, indexing them and shortlisting them for a query."""
