from django.apps import AppConfig


class LandingQueueConfig(AppConfig):
    name = "landing_queue"

    def ready(self) -> None:
        from landing_queue import actions, advancing, attention
        from tasks import hooks

        # Before the chains' own items, and before the wait for a review that is to be carried.
        hooks.ATTENTION[2:2] = [attention.failed_landings, attention.queued_chains]
        hooks.WAITS.insert(1, attention.queued_landings)
        hooks.INTENTS += [actions.drop_when_leaving]
        hooks.AFTER_LANDING += [actions.note_landing]
        hooks.ABOVE_THE_DIFF.insert(0, "landing_queue/parts.html#of-the-task")
        hooks.DUTIES += [advancing.advance_due]
