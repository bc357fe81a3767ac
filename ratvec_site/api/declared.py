"""Serializer fields made from the classifier's own declarations, so that the API never lists them again."""

import math
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from rest_framework import serializers as s

from classifier.core.options import OPTIONS, Option


class FiniteField(s.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class TextField(s.CharField):
    """CharField would take a number too."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


_PLAIN: dict[type, type[s.Field]] = {
    bool: s.BooleanField,
    int: s.IntegerField,
    float: FiniteField,
    str: s.CharField,
}


def option_fields() -> dict[str, s.Field]:
    """As a request gives them."""
    return {
        name: _option(
            option, **({"required": False} if option.default is None else {"default": option.default})
        )
        for name, option in OPTIONS.items()
    }


def chosen_option_fields() -> dict[str, s.Field]:
    """As a job shows them."""
    return {
        name: _option(option, source=f"options.{name}", allow_null=option.default is None)
        for name, option in OPTIONS.items()
    }


def _option(option: Option, **more: Any) -> s.Field:
    more["help_text"] = f"{option.help}."
    if option.choices:
        return s.ChoiceField(option.choices, **more)
    if option.bounds:
        more["min_value"], more["max_value"] = option.bounds
    return _PLAIN[option.kind](**more)


def described(kind: Any, names: Iterable[str] = (), **known: s.Field) -> type[s.Serializer]:
    """The shape of a named tuple, or of these fields and properties of it. `known` replaces or adds some."""
    hints = get_type_hints(kind)
    fields = {
        name: _field(hints.get(name) or get_type_hints(getattr(kind, name).fget)["return"])
        for name in names or kind._fields
        if name not in known
    }
    namespace = {**fields, **known, "__doc__": kind.__doc__}
    return type(f"{kind.__name__}Serializer", (s.Serializer,), namespace)


def _field(hint: Any, **more: Any) -> s.Field:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        [kind] = set(parts) - {NoneType}
        return _field(kind, allow_null=True)
    if origin is Literal:
        return s.ChoiceField(parts, **more)
    if origin in (list, tuple):
        return s.ListField(child=_field(parts[0]), **more)
    return _PLAIN[hint](**more) if hint in _PLAIN else described(hint)(**more)
