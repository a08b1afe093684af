from agents import tools
from hosting import jobs
from orchestrator.core.jobs.base import Chore, Job, StatefulJob
from tasks import hooks
from tasks.turns.jobs import RunTurn
from tasks.turns.workers import WatchWorker
from worktrees import hooks as worktree_hooks


def test_no_hook_is_left_without_an_entry():
    lists = {**vars(hooks), **vars(worktree_hooks)}
    assert [name for name, value in lists.items() if value == []] == []


def test_agents_are_offered_these_tools():
    assert [tool.spec.name for tool in tools.REGISTRY] == [
        "ask_user",
        "suggest_task",
        "update_task",
        "list_tasks",
        "submit_review",
        "get_review",
        "withdraw_review",
        "complete_step",
        "expose_service",
        "run_outside_sandbox",
    ]


def test_every_kind_of_job_is_run_and_states_its_delivery():
    def kinds(base):
        return {each for sub in base.__subclasses__() for each in (sub, *kinds(sub))}

    ours = {each for each in kinds(Job) - {StatefulJob} if "test_" not in each.__module__}
    assert ours - {type(job) for job in jobs.for_rows()} == {RunTurn, WatchWorker, Chore}
    assert [each for each in ours if "Delivery:" not in each.__doc__] == []
