"""Delivers the person's answers and mid-turn messages to a running agent."""

from collections.abc import Sequence
from dataclasses import asdict

from agents.contract import Interjection
from agents.events import Permission, Verdict
from agents.run import AgentRun, Asked
from orchestrator.core import db
from tasks import attachments, cards, permission_rules
from tasks.models import CardKind, Message, Role, Turn
from tasks.turns import prompts
from tasks.turns.recorder import Recorder


class Inputs:
    def __init__(
        self, turn: Turn, agent: AgentRun, in_prompt: Sequence[Message], recorder: Recorder
    ) -> None:
        """`in_prompt` are the messages that the turn's prompt holds."""
        self._turn, self._agent, self._recorder = turn, agent, recorder
        self._handed_over = {message.pk for message in in_prompt}
        self._ask_of_card: dict[int, int] = {}
        late = [message.card for message in in_prompt if message.role == Role.CARD]
        self._allowed_before = [
            card.content["use"]
            for card in late
            if card.kind == CardKind.PERMISSION and card.allowed
        ]

    def ask(self, asked: Asked) -> None:
        # The person already allowed this exact call, but that turn was interrupted before it ran.
        if isinstance(asked.about, Permission) and asdict(asked.about.use) in self._allowed_before:
            self._allowed_before.remove(asdict(asked.about.use))
            self._agent.answer(asked.ask_id, Verdict(True))
        elif isinstance(asked.about, Permission) and permission_rules.allows(
            self._turn.task, asked.about
        ):
            self._agent.answer(asked.ask_id, Verdict(True))
        else:
            self._ask_of_card[cards.open_card(self._turn, asked.about).pk] = asked.ask_id

    @property
    def is_waiting(self) -> bool:
        return bool(self._ask_of_card.keys() - self._handed_over)

    def deliver(self) -> None:
        waiting = self._turn.task.messages.undelivered().exclude(pk__in=self._handed_over)
        for message in waiting.for_display():
            self._handed_over.add(message.pk)
            if message.role == Role.USER:
                images = attachments.images(list(message.attachments.all()))
                ours, typed = prompts.in_two_parts(message)
                self._agent.interject(Interjection(message.pk, ours, images, typed))
            elif message.pk in self._ask_of_card:
                self._answer(message)

    def _answer(self, message: Message) -> None:
        card = message.card
        is_question = card.kind == CardKind.QUESTION
        answer = card.replies if is_question else Verdict(bool(card.allowed), card.note)
        if card.kind == CardKind.PERMISSION and not card.allowed:
            self._recorder.note_denial(card.content["use"]["detail"])
        if self._agent.answer(self._ask_of_card[card.pk], answer):
            with db.write():
                Message.objects.filter(pk=card.pk).update(awaits_delivery=False)
