"""Files that the person attaches to a message."""

import os
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile
from django.utils.text import Truncator

from agents.contract import Image
from orchestrator.core import db, events
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.images import media_type
from tasks.events import TaskChanged
from tasks.models import Attachment, AttachmentQuerySet, Task, uploads_folder

MOST_BYTES = 25 * 2**20
MOST_PER_MESSAGE = 20
# Model servers refuse a larger image. The agent can still open it, and its tool scales it down.
_MOST_INLINE_BYTES = 3_500_000


def check(uploads: Sequence[UploadedFile], already: int = 0) -> None:
    if already + len(uploads) > MOST_PER_MESSAGE:
        raise BadInput("too_many_files", f"A message can have at most {MOST_PER_MESSAGE} files.")
    for upload in uploads:
        if (upload.size or 0) > MOST_BYTES:
            raise BadInput(
                "too_large", f"{upload.name} is over the limit of {MOST_BYTES // 2**20} MB."
            )


def attach(task: Task, upload: UploadedFile) -> Attachment:
    """Store a file, to go with a later message."""
    check([upload], task.attachments.unsent().count())
    given = Path(upload.name or "file")  # Django has dropped any folders and control characters
    # A file name is limited in bytes, and a character can take four.
    suffix = given.suffix[:30]
    name = Truncator(given.stem).chars(60 - len(suffix), "") + suffix
    attachment = Attachment(
        task=task, name=name, file=f"{secrets.token_hex(4)}/{name}", size=upload.size or 0
    )
    attachment.path.parent.mkdir(parents=True)
    with attachment.path.open("wb") as stored:
        stored.writelines(upload.chunks())
        stored.flush()
        os.fsync(stored)
    attachment.image_type = media_type(attachment.path)
    with db.write(durable=True):
        attachment.save()
        task.announce()
    return attachment


def remove(attachment: Attachment) -> None:
    with db.write():
        if not Attachment.objects.unsent().filter(pk=attachment.pk).delete()[0]:
            raise Refusal("already_sent", f"{attachment.name} has already been sent.")
        events.publish(TaskChanged(attachment.task_id))
    shutil.rmtree(attachment.path.parent, ignore_errors=True)


def unsent(task: Task, ids: Sequence[int]) -> AttachmentQuerySet:
    chosen = task.attachments.unsent().filter(pk__in=ids)
    if missing := set(ids) - {attachment.pk for attachment in chosen}:
        raise BadInput(
            "unknown_attachment", f"Attachment {min(missing)} is not waiting to be sent."
        )
    return chosen


def images(attachments: Sequence[Attachment]) -> tuple[Image, ...]:
    small = (each for each in attachments if each.size <= _MOST_INLINE_BYTES and each.path.exists())
    return tuple(Image(each.path, each.image_type) for each in small if each.image_type)


def readable_folder(task: Task) -> Path:
    """The task's uploads folder. It is created even if empty, since a file may arrive mid-turn."""
    folder = uploads_folder(task.pk)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
