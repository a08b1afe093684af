from typing import Self

from django.db import models
from django.utils import timezone

from agents.tool_use import ToolKind
from orchestrator.core.models import one_of
from orchestrator.core.text import first_line

TOOL_TEXT_LIMIT = 200_000
TODO_MARKS = {"pending": "[ ]", "in_progress": "[>]", "completed": "[x]"}
_TYPED = "Whether the person wrote all of it, so that its /command and @files take effect."


class Role(models.TextChoices):
    USER = "user"
    ASSISTANT = "assistant"
    THINKING = "thinking"
    TOOL = "tool"
    SETUP = "setup"
    TODOS = "todos", "To-do list"
    CARD = "card"
    SUGGESTION = "suggestion"
    SUGGESTIONS = "suggestions", "All of a turn's suggestions"
    EDIT = "edit", "An agent's edit"
    DIVIDER = "divider"
    NOTICE = "notice"
    ERROR = "error"


class MessageQuerySet(models.QuerySet["Message"]):
    def for_display(self) -> Self:
        """Preload everything that the transcript shows before a tool call is expanded."""
        related = self.for_a_stream().select_related("card", "handoff", "edit", "suggestion")
        return related.prefetch_related("attachments")

    def for_a_stream(self) -> Self:
        """Preload only tool calls. A stream mostly sends one message, so more joins cost more."""
        return self.select_related("tool").defer("tool__detail", "tool__diff", "tool__output")

    def undelivered(self) -> Self:
        return self.filter(awaits_delivery=True)

    def needing_a_turn(self) -> Self:
        """Undelivered messages that need a turn. Notices do not: they go with the next turn."""
        return self.undelivered().exclude(role=Role.NOTICE)


class Message(models.Model):
    """One entry of a transcript."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="messages")
    turn = models.ForeignKey(
        "tasks.Turn", null=True, blank=True, on_delete=models.CASCADE, related_name="messages"
    )
    role = models.CharField(max_length=20, choices=Role)
    text = models.TextField(blank=True)
    sub_agent = models.TextField(blank=True, help_text="Whose work it is, if not the agent's own.")
    undo = models.ForeignKey(
        "worktrees.Checkpoint",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The files from before what this notice tells of.",
    )
    suggestion = models.ForeignKey(
        "tasks.Task", null=True, blank=True, on_delete=models.SET_NULL, related_name="chips"
    )
    is_typed = models.BooleanField(default=False, help_text=_TYPED)
    is_sent_once = models.BooleanField(
        default=False, help_text="Whether only its own turn may carry it to the agent."
    )
    awaits_delivery = models.BooleanField(
        default=False, help_text="Whether the agent has yet to get it."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = MessageQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [one_of("role", Role, table="message")]
        indexes = [
            models.Index(
                fields=["task"],
                condition=models.Q(awaits_delivery=True),
                name="undelivered_messages",
            )
        ]

    def __str__(self) -> str:
        return first_line(self.text, 80)

    @property
    def todos(self) -> list[tuple[str, str]]:
        """The state and the text of each item of a to-do list."""
        states = {mark: state for state, mark in TODO_MARKS.items()}
        return [(states[line[:3]], line[4:]) for line in self.text.split("\n")]

    @property
    def turn_suggestions(self) -> "MessageQuerySet":
        return Message.objects.for_display().filter(turn=self.turn_id, role=Role.SUGGESTION)


class ToolState(models.TextChoices):
    RUNNING = "running"
    OK = "ok", "OK"
    FAILED = "failed"
    DENIED = "denied"
    UNFINISHED = "unfinished"


class ToolCall(models.Model):
    message = models.OneToOneField(
        Message, primary_key=True, on_delete=models.CASCADE, related_name="tool"
    )
    kind = models.CharField(max_length=10, choices=[(kind.value, kind.value) for kind in ToolKind])
    state = models.CharField(max_length=10, choices=ToolState, default=ToolState.RUNNING)
    title = models.TextField()
    peek = models.TextField(blank=True)
    detail = models.TextField(blank=True)
    diff = models.TextField(blank=True)
    output = models.TextField(blank=True)

    class Meta:
        constraints = [one_of("state", ToolState, table="toolcall")]

    def __str__(self) -> str:
        return f"{self.title} {self.peek}"


class CardKind(models.TextChoices):
    QUESTION = "question"
    PERMISSION = "permission"
    PLAN = "plan"


class CardState(models.TextChoices):
    OPEN = "open"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"


class CardQuerySet(models.QuerySet["Card"]):
    def holding_up_a_turn(self) -> Self:
        return self.filter(state=CardState.OPEN).exclude(kind=CardKind.PLAN)


class Card(models.Model):
    """An agent's question, permission request or plan. It takes exactly one answer."""

    message = models.OneToOneField(
        Message, primary_key=True, on_delete=models.CASCADE, related_name="card"
    )
    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="cards")
    kind = models.CharField(max_length=10, choices=CardKind)
    state = models.CharField(max_length=10, choices=CardState, default=CardState.OPEN)
    content = models.JSONField(
        default=dict, blank=True, help_text="The questions, or the tool call."
    )
    allowed = models.BooleanField(null=True, blank=True)
    replies = models.JSONField(
        default=list, blank=True, help_text="One for each question, or the note with a verdict."
    )
    reply_text = models.TextField(blank=True, help_text="The replies together, for search.")

    objects = CardQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "task"])]
        constraints = [
            one_of("kind", CardKind, table="card"),
            one_of("state", CardState, table="card"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    @property
    def note(self) -> str:
        return "".join(self.replies)

    @property
    def exchanges(self) -> list[tuple[str, str]]:
        """Each question of an answered question card, with its reply."""
        questions = (question["text"] for question in self.content["questions"])
        return list(zip(questions, self.replies, strict=False))


class QueuedMessage(models.Model):
    """A message that was sent during a turn, and waits for a turn of its own."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="queue")
    text = models.TextField()
    is_typed = models.BooleanField(default=False, help_text=_TYPED)
    is_being_edited = models.BooleanField(default=False, help_text="If so, the queue waits.")
    is_returned = models.BooleanField(
        default=False, help_text="Whether it was sent but never arrived, and so goes first."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-is_returned", "pk"]

    def __str__(self) -> str:
        return first_line(self.text, 80)


class SendReceipt(models.Model):
    """Lets a sender whose reply was lost send again, without the message running twice."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="receipts")
    key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_receipt_per_key")]

    def __str__(self) -> str:
        return self.key
