"""From sequences to called families, with their evidence."""
