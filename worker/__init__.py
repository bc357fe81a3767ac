"""Celery tasks: claim work, call the classifier, store the result."""
