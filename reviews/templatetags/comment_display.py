from collections.abc import Iterable

from django import template

from reviews.models import LineComment

register = template.Library()


@register.filter
def chosen_count(comments: Iterable[LineComment]) -> int:
    return sum(comment.is_chosen for comment in comments)
