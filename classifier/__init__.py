"""The science of RatVec. Nothing here imports Django or Celery."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# The library's names, each imported when first used, so that the command line starts at once.
_HOMES = {
    "load_model": "api",
    "classify_records": "api",
    "classify_files": "api",
    "RatVec": "strings.estimators",
    "RatVecClassifier": "strings.estimators",
    "Speller": "spelling.speller",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
