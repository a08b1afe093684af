from django.urls import path

from agents import api, views
from orchestrator.core.api import route

urlpatterns = [
    path("agents/check", route(POST=views.check_again), name="check-agents"),
    path("api/agents", route(GET=api.list_agents)),
]
