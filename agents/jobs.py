from agents import connections
from orchestrator.core import jobs


@jobs.job
def check_agents() -> None:
    """At most once. If it is lost, the first request that needs the answer does the check."""
    connections.ensure_checked()
