from pathlib import Path

import pytest

from tasks import attachments
from tasks.models import Attachment, Turn
from tests.support import PIXEL, REAL_CLIS
from tests.support.api import HOLD


@pytest.mark.parametrize("agent", REAL_CLIS)
def test_an_image_is_shown_to_the_model_and_a_file_can_be_read(model, project, agent):
    task = project.run(agent=agent)
    ids = [task.attach("shot.png", PIXEL), task.attach("naïve notes.txt", b"MARMALADE")]
    notes = Attachment.objects.get(pk=ids[1]).path
    task.send(f"@run cat '{notes}'", attachments=ids).settled()
    assert f"{notes}\n</attached_files>" in Turn.objects.last().prompt
    assert "iVBORw0KGgo" in model.last_request
    assert "MARMALADE" in model.last_request
    assert task.changed == {}


def test_files_stay_with_their_queued_message(project):
    task = project.start(HOLD).wrote("started")
    task.send(attachments=[task.attach("a.txt", b"a")]).release().settled()
    assert [each["name"] for each in task.messages("user")[-1]["attachments"]] == ["a.txt"]


def test_files_attached_before_the_start_go_with_the_description(project):
    task = project.create("Look at this")
    task.attach("a.txt", b"a")
    assert task.send().settled().messages("user")[0]["attachments"][0]["name"] == "a.txt"


def test_the_limit_is_25_mb(project, api):
    task = project.create()
    task.attach("fits.bin", bytes(25 * 2**20))
    response = api.upload(f"{task.path}/attachments", "big.bin", bytes(25 * 2**20 + 1))
    assert response.json()["error"]["message"] == "big.bin is over the limit of 25 MB."
    assert Attachment.objects.count() == 1


@pytest.mark.parametrize("name", ["../../escape.txt", "語" * 200 + ".txt", ".txt"])
def test_any_name_is_stored_inside_the_tasks_folder(project, home, name):
    task = project.create()
    stored = Attachment.objects.get(pk=task.attach(name, b"x")).path
    assert stored.resolve().parents[1] == Path(home.uploads, str(task.id))
    assert (stored.name.endswith(".txt"), stored.read_bytes()) == (True, b"x")


def test_a_page_named_as_an_image_is_neither_shown_nor_sent_as_one(project, api):
    task = project.create()
    fake = task.attach("a.png", b"<svg onload='alert(1)'/>")
    response = api.request("GET", f"{task.path}/attachments/{fake}")
    assert response["Content-Type"] == "application/octet-stream"
    assert response["Content-Disposition"].startswith("attachment")
    assert attachments.images(Attachment.objects.all()) == ()


def test_another_tasks_file_cannot_be_sent(project):
    theirs = project.create().attach("a.txt", b"a")
    assert (
        project.run().refusal("messages", 400, text="x", attachments=[theirs])["code"]
        == "unknown_attachment"
    )


def test_a_long_extension_is_kept(project):
    task = project.create()
    assert (
        Attachment.objects.get(pk=task.attach("App.entitlements", b"x")).name == "App.entitlements"
    )
