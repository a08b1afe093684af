"""Tags and filters that every template has without loading them."""

import re
from functools import cache

from django import template
from django.templatetags.static import static
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from orchestrator.core import markdown

register = template.Library()
register.filter("markdown", markdown.render)


@register.simple_tag
@cache
def icon(name: str, extra_class: str = "") -> SafeString:
    return format_html(
        '<svg class="icon {}" aria-hidden="true"><use href="{}#{}"></use></svg>',
        extra_class,
        static("vendor/lucide/icons.svg"),
        name,
    )


@register.filter
def sentence(text: str) -> SafeString:
    """One of our own messages, in which `backticks` mark a command."""
    return SafeString(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))
