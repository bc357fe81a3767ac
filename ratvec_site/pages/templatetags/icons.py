"""Small line icons, drawn inline on a 24-unit square."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18"
PATHS = {
    "upload": "M12 15V4M7 9l5-5 5 5M4 15v5h16v-5",
    "download": "M12 4v11M7 10l5 5 5-5M4 15v5h16v-5",
    "share": "M14 4h6v6M20 4l-9 9M10 6H4v14h14v-6",
    "delete": "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
    "rename": "M4 20h4L19 9l-4-4L4 16zM13 7l4 4",
    "previous": "M15 6l-6 6 6 6",
    "next": "M9 6l6 6-6 6",
    "note": f"{RING}M12 11v5M12 8h0",
}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{}"/></svg>', PATHS[name]
    )
