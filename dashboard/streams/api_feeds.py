"""The streams for scripts, as JSON."""

from collections.abc import Iterator

from dashboard import workspace
from dashboard.streams.feed import Feed, Frame
from orchestrator.core.events import EVERYONE, Batch
from tasks import attention, serializers, transcript
from tasks.events import MessageChanged, TaskChanged, TurnEnded, TurnStarted, channel
from tasks.models import Task, Turn


class LifecycleFeed(Feed):
    """Sends each turn's start and end, and a task whenever its state or its needs change."""

    def frames(self, batch: Batch) -> Iterator[Frame]:
        names = {TurnStarted.__name__: "turn_started", TurnEnded.__name__: "turn_ended"}
        turns = Turn.objects.in_bulk([*batch.subjects(TurnStarted), *batch.subjects(TurnEnded)])
        for event in batch.events:
            if event.kind in names and (turn := turns.get(event.subject_id)):
                yield Frame(
                    names[event.kind], {"taskId": turn.task_id, **serializers.turn_json(turn)}
                )
        if changed := batch.subjects(TaskChanged):
            # Read deletions before the counts, so that no count includes a task sent as deleted.
            trashed = Task.with_trash.filter(pk__in=changed).exclude(trashed_at=None)
            deleted = list(trashed.values_list("pk", "project"))
            with attention.read_once():
                awaiting = workspace.needs_by_project()
                tasks = serializers.tasks_json(Task.objects.with_activity().filter(pk__in=changed))
            for task in tasks:
                yield Frame("task", task | {"projectAwaiting": awaiting.get(task["projectId"], 0)})
            for task_id, project in deleted:
                about = {"projectId": project, "projectAwaiting": awaiting.get(project, 0)}
                yield Frame("task_deleted", {"id": task_id, **about})


class TranscriptFeed(Feed):
    """One task's latest messages, then each message whole whenever it is added or grows."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.channels = (EVERYONE, channel(task.pk))

    def opening(self) -> Iterator[Frame]:
        yield Frame("snapshot", serializers.page_json(transcript.page(self._task)))

    def frames(self, batch: Batch) -> Iterator[Frame]:
        for message in self._task.messages.for_a_stream().filter(
            pk__in=batch.subjects(MessageChanged)
        ):
            yield Frame("message", serializers.message_json(message))
        if self._task.pk in batch.subjects(TaskChanged):
            for task in Task.objects.with_activity().filter(pk=self._task.pk):
                yield Frame("task", serializers.task_json(task))
