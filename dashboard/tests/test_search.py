import pytest

from tasks.models import Task
from worktrees.models import Checkout


@pytest.fixture
def find(api):
    def find(query):
        found = api.client.get("/api/search", {"q": query}).json()
        return [each["title"] for each in found["tasks"]], [
            each["excerpt"] for each in found["messages"]
        ]

    return find


def test_words_are_found_whatever_their_case_accents_or_ending(project, find):
    task = project.run("@say Hi", title="Café menu")
    task.send("@stream 3 1\n@say The résumé parser calls load_config()").settled()
    assert find("CAFE me")[0] == find(f"#{task.id}")[0] == ["Café menu"]
    titles, [reply, sent] = find("resume pars load_config")
    assert (titles, reply[-37:], "@say" in sent) == (
        [],
        "The résumé parser calls load_config()",
        True,
    )
    assert find("resume missing") == ([], [])


def test_the_index_follows_edits_and_leaves_the_trash_out(project, find):
    task = project.run(title="Walrus").edit(title="Penguin")
    assert (find("penguin")[0], find("walrus")) == (["Penguin"], ([], ["Walrus"]))
    task.delete()
    assert find("penguin") == find("walrus") == ([], [])


def test_text_without_spaces_is_found(project, find):
    project.create(title="日本語のテストを書く")
    assert find("テスト")[0] == ["日本語のテストを書く"]


@pytest.mark.parametrize("query", ['"', "a OR", "title:x", "NEAR(", "*", "-x", "'; --", "a\0b", ""])
def test_a_query_is_only_words(project, find, query):
    assert find(query) == ([], [])


def test_an_old_title_comes_before_many_newer_descriptions(project, find):
    wanted = Task.objects.get(pk=project.create(title="Walrus").id)
    like = {"project": wanted.project, "permission_mode": wanted.permission_mode}
    checkouts = Checkout.objects.bulk_create(Checkout(project=wanted.project) for _ in range(250))
    newer = (Task(title="Other", description="walrus", checkout=each, **like) for each in checkouts)
    Task.objects.bulk_create(newer)
    assert find("walrus")[0][:2] == ["Walrus", "Other"]
