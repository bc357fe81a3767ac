"""The compiled search: from sequences to candidate families, with their evidence."""
