"""Asks a driver about commands and sessions in a short-lived process, so no SDK stays loaded."""

import os
import pickle
import secrets
import subprocess
from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec, TypeVar

from django.conf import settings

from agents.contract import Driver, Workplace
from agents.events import Session
from agents.sessions import History
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner, own_command

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

SECONDS = 60


def ask(
    question: Callable[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Answer:
    """Call a driver's method, or a function of this module, in `agents.inquiry_process`."""
    owner = Owner.under_this_process(settings.HOME, f"inquiry-{secrets.token_hex(4)}")
    try:
        process = subprocess.run(
            own_command("inquiry"),
            input=pickle.dumps((question, args, kwargs)),
            stdout=subprocess.PIPE,
            env={**os.environ, **owner.environment},
            timeout=SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise Refusal("no_answer", "The agent did not answer. Try again.") from error
    finally:
        owner.end_processes()
    answer: Answer
    answer, failure = pickle.loads(process.stdout)
    if failure:
        raise Refusal("no_answer", f"The agent could not be asked: {failure}")
    return answer


def copy_and_read(driver: Driver, place: Workplace, session_id: str) -> History:
    copy = driver.copy_session(place, Session(session_id))
    return driver.read_session(place, replace(copy, position=""))
