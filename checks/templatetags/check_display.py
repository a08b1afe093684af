from django import template

from checks import actions

register = template.Library()
register.filter("check_of", actions.result_for)
