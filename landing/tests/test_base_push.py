def test_push_sends_what_was_shown_and_never_forces(api, repo, origin, browser_client):
    project = api.add_project(repo)
    url, theirs, remote = f"/projects/{project.id}/push", origin.theirs, origin.bare
    assert "Push" not in browser_client.get(url, {"branch": "main"}).text
    project.with_work({"a": "x"}).merge_as_shown()
    assert url in browser_client.get("/work").text
    assert "2 commits ahead of origin/main" in browser_client.get(url, {"branch": "main"}).text
    shown = {"branch": "main", "commit": repo.git("rev-parse", "main")}
    later = {"branch": "main", "commit": repo.commit({"b": "later"})}
    assert "1 commit ahead" in browser_client.post(url, shown).text
    assert remote.git("rev-parse", "main") == shown["commit"]

    theirs.git("pull")
    pushed = theirs.commit({"c": "theirs"})
    theirs.git("push")
    assert "main was not pushed" in browser_client.post(url, later).text
    assert remote.git("rev-parse", "main") == pushed


def test_a_branch_that_follows_another_name_is_not_pushed(api, repo, origin, browser_client):
    repo.git("checkout", "-b", "feature", "origin/main")
    url, before = f"/projects/{api.add_project(repo).id}/push", origin.bare.tip("main")
    shown = {"branch": "feature", "commit": repo.commit({"a": "x"})}
    assert "Push" not in browser_client.get(url, shown).text
    assert (browser_client.post(url, shown).status_code, origin.bare.tip("main")) == (409, before)
