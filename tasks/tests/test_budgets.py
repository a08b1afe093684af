from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from agents import meters
from agents.events import PlanWindow
from agents.models import OneShot
from orchestrator.core.forms import AmountField
from tests.support import REAL_CLIS


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_a_budget_pauses_a_turn_and_loses_nothing(project, model, agent):
    script = "\n".join(f"@run touch {name}; sleep 0.5" for name in "abcde")
    task = (
        project.start(script, agent=agent, budgetUsd=0.000001).send("@say Queued").needing("budget")
    )
    assert (task.outcomes, task["queued"]) == (["stopped"], 1)
    assert ("a" in task.changed, "e" in task.changed) == (True, False)
    asked = len(model.requests)
    assert task.post("retry").settled()["attention"][0] == "budget"
    assert len(model.requests) == asked
    task.post("allow-more", amountUsd=5).settled()
    assert (task.texts("assistant")[-1], task["budgetUsd"] > 5) == ("Queued", True)
    assert task.edit(budgetUsd=None)["budgetUsd"] is None


def test_the_days_budget_counts_one_shots_and_is_one_item(project, api, browser_client):
    OneShot.objects.create(purpose="recap", agent="demo", cost=3, cost_is_incomplete=True)
    assert api.call("PATCH", "/api/settings", {"dailyBudgetUsd": 2.5})["dailyBudgetUsd"] == 2.5
    paused = [project.run(f"@say {words}") for words in ("One", "Two")]
    planned = project.create("@say Three", autoStart=True)
    page = browser_client.get("/work").text
    assert (page.count("Allow more"), "$3.00 + unknown" in page) == (1, True)
    assert ("Starts tomorrow" in page, planned.outcomes) == (True, [])
    assert "of $2.50" in browser_client.get("/insights").text

    paused[0].post("allow-more", amountUsd="$1")
    said = [task.began().settled().texts("assistant") for task in (*paused, planned)]
    assert said == [["One"], ["Two"], ["Three"]]
    assert api.call("GET", "/api/settings")["dailyBudgetUsd"] == 2.5


def test_a_planned_start_waits_above_a_share_of_the_plan(project, api, browser_client):
    meters.record("demo", [PlanWindow("5 hours", 85, timezone.now() + timedelta(hours=1))])
    api.call("PATCH", "/api/settings", {"mostPlanPercent": 80})
    task = project.create(autoStart=True)
    assert "plan has room again" in browser_client.get(f"/tasks/{task.id}").text
    api.call("PATCH", "/api/settings", {"mostPlanPercent": None})
    task.began().settled()


def test_amounts_as_people_type_them():
    typed = {" $2.50": "2.5", "2,50": "2.5", "1,000": "1000", "0,125": "0.125"}
    assert {text: AmountField().clean(text) for text in typed} == {
        text: Decimal(value) for text, value in typed.items()
    }
