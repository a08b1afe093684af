"""What agents inherit from the shell that started Orchestrator."""

import httpx
import pytest

STRAY = {"PORT": "3000", "NODE_ENV": "production", "OPENAI_API_KEY": "dummy", "GIT_DIR": "/nowhere"}


def names_seen_by(project, agent):
    task = project.run("@run env | cut -d= -f1 > names", agent=agent)
    return set(task.worktree.read("names").split())


def billing(instance):
    return {each["id"]: each["billing"] for each in instance.call("GET", "/api/agents")["agents"]}


def settings_page(instance):
    with httpx.Client() as browser:
        browser.get(instance.login_url)
        return browser.get(f"{instance.url}/settings").text


def test_keys_and_our_own_settings_are_withheld(instance, repo):
    instance.env |= STRAY | {"OWN_SETTING": "1"}
    del instance.env["ORCH_ALLOW_API_KEY_ENV"]
    project = instance.start().add_project(repo)
    for agent in ("demo", "codex"):
        names = names_seen_by(project, agent)
        assert not names & {*STRAY, "ANTHROPIC_API_KEY", "DJANGO_SETTINGS_MODULE"}
        assert not [name for name in names if name.startswith("ORCH_")]
        assert names >= {"OWN_SETTING", "ANTHROPIC_BASE_URL", "CODEX_HOME"}
    agents = {
        each["id"]: each["connected"] for each in instance.call("GET", "/api/agents")["agents"]
    }
    assert agents == {"claude": False, "codex": True, "demo": True}
    assert "ANTHROPIC_API_KEY from your shell is not passed on" in settings_page(instance)
    assert project.run(agent="claude").get("turns")["turns"][0]["failure"] == "login"


def test_keys_are_passed_on_when_chosen_and_the_billing_is_shown(instance, repo):
    instance.env |= STRAY | {"ORCH_ALLOW_API_KEY_ENV": "1"}
    names = names_seen_by(instance.start().add_project(repo).loosen(sandbox=False), "claude")
    assert "OPENAI_API_KEY" in names
    assert not names & {"PORT", "NODE_ENV", "ORCH_HOME"}
    assert billing(instance)["claude"] == "Billed per token, to an API key."
    assert "Billed per token" in settings_page(instance)


@pytest.mark.parametrize(("zone", "offset"), [("Asia/Kolkata", "+0530"), ("<-03>3", "-0300")])
def test_agents_keep_the_persons_time_zone(instance, repo, zone, offset):
    instance.env["TZ"] = zone
    task = instance.start().add_project(repo).run("@run date +%z > zone")
    assert task.worktree.read("zone").strip() == offset


@pytest.mark.parametrize("more", [{}, {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}])
def test_a_file_with_an_accent_is_copied_under_the_c_locale(instance, repo, more):
    repo.commit({".gitignore": "*.local\n", ".worktreeinclude": "café.local\n"})
    repo.write({"café.local": "KEY=1"})
    instance.env |= {"LC_ALL": "C", **more}
    task = instance.start().add_project(repo).run("@write naïve.txt x")
    assert (task.worktree.read("café.local"), task.changed) == ("KEY=1", {"naïve.txt": "added"})
