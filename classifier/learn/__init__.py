"""Learning a model from a reference."""
