import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard import workspace
from tests.support.repos import Repo

MARKUP = '"><xss hx-get=x>'


def test_markup_in_any_name_or_output_stays_text(api, worker, browser_client, tmp_path):
    repo = Repo.create(tmp_path / MARKUP, branch="<xss>")
    project = api.add_project(repo, context=f"</textarea>{MARKUP}")
    script = (
        f"@say {MARKUP}\n@run echo '{MARKUP}' | tee '{MARKUP}'\n@think {MARKUP}\n@ask {MARKUP} | "
        f"{MARKUP}"
    )
    task = project.start(script, title=MARKUP)
    task.asking()
    task.send(MARKUP)
    waiting = [f"/projects/{project.id}{page}" for page in ("", "/settings")]
    waiting += [f"/tasks/{task.id}{page}" for page in ("", "/edit", "/files")]
    waiting += [f"/projects/folders?path={tmp_path}", f"/projects/new?clone={MARKUP}"]
    for url in waiting:
        page = browser_client.get(url)
        assert page.status_code == 200
        assert "&lt;xss" in page.text, url
        assert "<xss" not in page.text, url
        waiting += [
            each.replace("&amp;", "&") for each in re.findall('data-load="([^"]+)"', page.text)
        ]


def test_a_task_page_costs_the_same_queries_however_much_there_is(project, browser_client):
    def queries(task):
        with CaptureQueriesContext(connection) as captured:
            assert browser_client.get(f"/tasks/{task.id}").status_code == 200
        return len(captured)

    few = queries(project.run("@run true"))
    for _ in range(5):
        project.run()
    assert queries(project.run("@run true\n@say x\n" * 10)) == few


def test_the_task_list_is_paged(project, browser_client, monkeypatch):
    monkeypatch.setattr(workspace, "LIST_PAGE_SIZE", 2)
    ids = [str(project.create().id) for _ in range(3)]
    first = browser_client.get(f"/projects/{project.id}").text
    rest = browser_client.get(re.search(r'hx-get="([^"]+/list/[^"]+)"', first)[1]).text
    assert re.findall(r'id="row-(\d+)"', first + rest) == ids[::-1]


def test_a_project_whose_folder_has_gone_says_so(project, repo, browser_client):
    task = project.run("@write a.txt a")
    repo.path.rename(repo.path.with_name("moved"))
    for page in (f"/projects/{project.id}", f"/tasks/{task.id}/files"):
        assert "There is no repository at" in browser_client.get(page).text
    assert browser_client.get(f"/projects/{project.id}/settings").status_code == 200


def test_an_edit_does_not_undo_what_happened_while_its_form_was_open(project, browser_client):
    task = project.run("@write a.txt a")
    shown = re.findall(
        'name="shown" value="(.*?)"', browser_client.get(f"/tasks/{task.id}/edit").text
    )
    task.post("merge")
    form = {"title": "New", "agent": "demo", "permission_mode": "auto", "status": "in_progress"}
    browser_client.post(f"/tasks/{task.id}/edit", form | {"shown": shown})
    assert (task["title"], task["status"]) == ("New", "done")
