import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from reviews.models import LineComment
from tasks import paging

HUGE = 10**20


@pytest.fixture
def task(project):
    return project.run("@write a.txt a")


def test_an_id_too_large_for_the_database_is_not_found(task, api, browser_client):
    api.refusal("GET", f"/api/tasks/{HUGE}/attachments/1", status=404)
    api.refusal("DELETE", f"{task.path}/attachments/{HUGE}", status=404)
    assert browser_client.get(reverse("tool-details", args=[HUGE])).status_code == 404
    assert "questionId" in task.refusal("answer", 400, text="Yes", questionId=HUGE)["message"]


def test_too_long_an_answer_leaves_its_card_open(project):
    task = project.start("@ask Well?")
    task.asking()
    assert "200,000 characters" in task.refusal("answer", 400, answers=["x" * 200_001])["message"]
    assert task.post("answer", answers=["x" * 200_000]).settled().outcomes == ["ok"]


def test_comments_too_long_for_one_message_are_kept(task, browser_client):
    for _ in range(21):
        browser_client.post(f"/tasks/{task.id}/comment", {"path": "a.txt", "text": "x" * 10_000})
    assert "200,000 characters" in browser_client.post(f"/tasks/{task.id}/comments/send").text
    assert (LineComment.objects.count(), task.outcomes) == (21, ["ok"])


def test_too_many_files_in_a_request_name_the_limit(task, browser_client):
    files = [SimpleUploadedFile(f"{number}.txt", b"x") for number in range(101)]
    response = browser_client.post(f"{task.path}/attachments", {"file": files})
    assert (response.status_code, "at most 100 files" in response.text) == (400, True)


def test_a_list_offers_no_more_than_it_would_show(project, browser_client, monkeypatch):
    monkeypatch.setattr(paging, "MOST_SHOWN", 2)
    for _ in range(3):
        project.create()
    pages = [browser_client.get(f"/projects/{project.id}/board?not_started={n}") for n in (1, 2)]
    assert ["Show more" in page.text for page in pages] == [True, False]
