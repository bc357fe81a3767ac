"""Addresses that differ from the present one in a parameter whose name is a variable."""

from typing import Any

from django import template
from django.template.defaulttags import querystring

register = template.Library()


@register.simple_tag(takes_context=True)
def with_parameter(context: template.Context, name: str, value: Any) -> str:
    return querystring(context, **{name: value})


@register.simple_tag(takes_context=True)
def without_filter(context: template.Context, name: str) -> str:
    return querystring(context, **{name: None, "page": None})
