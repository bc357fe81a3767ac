"""The models that the service offers: their versions, and how they are built and fetched."""
