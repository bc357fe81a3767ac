"""The REST API. It translates HTTP into the same operations that the pages use."""
