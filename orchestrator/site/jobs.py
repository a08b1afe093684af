from orchestrator.core import events, jobs


@jobs.periodic(minute="17")
def prune_events() -> None:
    events.prune()
