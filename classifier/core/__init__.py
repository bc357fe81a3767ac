"""What every layer shares: records, references, options, ragged arrays and threads."""
