import shutil

import pytest
from django.db import connection

from agents.models import AgentStatus
from dashboard import search_index
from orchestrator.core.home import Home
from tests.support.databases import PostgresqlDatabase, SqliteDatabase
from tests.support.instance import Instance
from tests.support.reviews import Review, submit
from tests.support.servers import a_redis


def refusal(instance, *command):
    result = instance.run(*(command or ("serve", "--port", "0")))
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1), result.stderr
    return result.stderr


@pytest.fixture
def on_sqlite(tmp_path, model):
    instance = Instance(tmp_path, database=SqliteDatabase)
    yield instance
    instance.clean_up()


def test_the_database_of_the_persons_own_app_is_left_alone(new_instance):
    new_instance.query("CREATE TABLE customers (name text)")
    assert "another program's" in refusal(new_instance)
    assert new_instance.query("SELECT relname FROM pg_stat_user_tables") == [("customers",)]


def test_a_data_folder_is_used_with_no_database_but_its_own(instance, tmp_path, closed_port):
    own = dict(instance.env)
    other = PostgresqlDatabase(Home(instance.home)).env["DATABASE_URL"]
    for variable, value, words in [
        ("DATABASE_URL", "", "keeps its rows in PostgreSQL"),
        ("DATABASE_URL", other, "names another database"),
        ("DATABASE_URL", "mysql://host/name", "must be like postgresql://"),
        ("DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{closed_port}/a", "cannot be opened"),
        ("DATABASE_URL", "postgresql://me:hunter2?x@127.0.0.1/a", "percent-encoded"),
        ("REDIS_URL", "redis://:hunter2/x@127.0.0.1", "percent-encoded"),
        ("REDIS_URL", f"redis://:hunter2@127.0.0.1:{closed_port}", "Redis at REDIS_URL"),
        ("ORCH_HOME", str(tmp_path / "other"), "has another data folder"),
    ]:
        instance.env = own | {variable: value}
        assert words in (said := refusal(instance))
        assert "hunter2" not in said


def test_a_data_folder_moves_from_sqlite_whole(on_sqlite, repo):
    instance, home = on_sqlite, Home(on_sqlite.home)
    project = instance.start().add_project(repo)
    task, last = project.run(f"@say A walrus\n@write a.txt a\n{submit()}"), project.create()
    last.delete()
    instance.as_a_browser()(f"/tasks/{last.id}/purge", "").raise_for_status()
    before = task.messages(), task.get("turns"), task.get("diff")
    assert "need DATABASE_URL" in refusal(instance, "worker")
    instance.stop()

    instance.env |= PostgresqlDatabase(home).env
    assert "load_database" in refusal(instance)
    assert "no database of" in refusal(instance, "load_database", repo.path / "README.md")
    assert instance.run("load_database", home.database).returncode == 0
    assert "an empty database" in refusal(instance, "load_database", home.database)
    instance.start()
    assert (task.messages(), task.get("turns"), task.get("diff")) == before
    assert instance.call("GET", "/api/search?q=walrus")["messages"]
    assert project.create().id == last.id + 1
    Review(task, instance.as_a_browser()).do("accept")
    task.post("merge")
    assert repo.read("a.txt") == "a\n"
    instance.stop()
    instance.env |= PostgresqlDatabase(home).env
    assert "from before the move" in refusal(instance, "load_database", home.database)


def test_a_damaged_archive_pairs_nothing(new_instance, repo):
    assert "nothing was restored" in refusal(new_instance, "restore", repo.path / "README.md")
    assert new_instance.query("SELECT relname FROM pg_stat_user_tables") == []
    assert not Home(new_instance.home).database_mark.exists()


def test_a_backup_of_postgresql_is_restored_to_sqlite(instance, repo, tmp_path):
    task = instance.start().add_project(repo).run("@say Kept")
    assert instance.run("backup", file := tmp_path / "backup.tar.gz").returncode == 0
    before = task.messages()
    instance.stop()
    shutil.rmtree(instance.home)
    (tmp_path / "elsewhere").mkdir()
    task.api = elsewhere = Instance(tmp_path / "elsewhere", database=SqliteDatabase)
    try:
        assert elsewhere.run("restore", file).returncode == 0
        assert elsewhere.start().call("GET", "/api/search?q=kept")["messages"]
        assert task.messages() == before
    finally:
        elsewhere.clean_up()


def test_it_holds_what_sqlite_would(home):
    odd = {"z": "\udcff\0", "a": 1}
    AgentStatus.objects.create(agent="long" * 30, settings=odd, billing="a\0b")
    status = AgentStatus.objects.get(agent="long" * 30)
    assert (list(status.settings.items()), status.billing) == (list(odd.items()), "a\ufffdb")


def test_a_search_reads_the_index(home):
    found = search_index.newest_with("tasks_message", ["load_config", "pars"])
    with connection.cursor() as cursor:
        cursor.execute("SET enable_seqscan = off")
        cursor.execute(f"EXPLAIN {found.sql}", found.params)
        assert "tasks_message_text" in str(cursor.fetchall())
    connection.close()


def test_without_redis_turns_go_on_and_what_needs_it_is_refused_whole(new_instance, repo):
    with a_redis() as url:
        new_instance.env["REDIS_URL"] = url
        instance = new_instance.start()
    assert instance.logged_in().get("/settings").status_code == 200
    assert instance.add_project(repo).run().outcomes == ["ok"]
    browser = instance.logged_in()
    browser.headers["Content-Type"] = "application/x-www-form-urlencoded"
    refused = instance.as_a_browser(browser)("/clones", f"default_agent=demo&url={repo.path}")
    assert (refused.status_code, "Redis at REDIS_URL" in refused.text) == (409, True)
    assert instance.query("SELECT 1 FROM projects_clone") == []
