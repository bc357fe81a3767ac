"""Measuring a method on labelled proteins."""
