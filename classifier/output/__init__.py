"""What users get: results, predictions, formats and maps."""
