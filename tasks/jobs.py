from orchestrator.core import jobs
from tasks.landing import pull_request_poll, radar, settling
from tasks.memory import recaps
from tasks.storage import reclaiming, trash


@jobs.periodic(minute="*")
def poll_pull_requests() -> None:
    pull_request_poll.poll()


@jobs.periodic(minute="*")
def settle_landings() -> None:
    settling.settle_interrupted()


@jobs.periodic(minute="*/5")
def sweep_recaps() -> None:
    recaps.sweep()


@jobs.periodic(minute="*/5")
def sweep_radar() -> None:
    radar.sweep()


@jobs.periodic(minute="43")
def sweep_hourly() -> None:
    sweep()


@jobs.job
def sweep_at_start() -> None:
    sweep()


def sweep() -> None:
    trash.sweep()
    reclaiming.sweep()
