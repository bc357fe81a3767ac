from dataclasses import asdict
from typing import Any

from django.db import models

from classifier.core.options import Options


class OptionsField(models.JSONField):
    """An `Options`, stored by name, so that a new option needs no migration."""

    def from_db_value(self, value: Any, *source: Any) -> Options:
        return Options(**super().from_db_value(value, *source))

    def get_prep_value(self, value: Any) -> Any:
        return asdict(value) if isinstance(value, Options) else value
