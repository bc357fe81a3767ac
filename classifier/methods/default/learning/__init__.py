"""From a reference to the parts that the search needs."""
