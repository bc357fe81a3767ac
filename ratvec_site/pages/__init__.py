"""The pages that people use. They call the same operations as the API."""
