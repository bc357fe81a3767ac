"""The science of RatVec. Nothing here imports Django or Celery."""

__version__ = "0.1.0"
