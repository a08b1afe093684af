import asyncio
import json
import os

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client


def test_a_real_mcp_client_lists_files_and_reads_with_a_token_that_does_nothing_else(running, repo):
    project = running.add_project(repo)
    task = project.run("@say The answer")
    token = running.run("token", "--mcp").stdout.strip()
    env = {**os.environ, **running.env, "ORCH_MCP_TOKEN": token}
    server = StdioServerParameters(
        command=running.command[0], args=[running.command[1], "mcp"], env=env
    )
    calls = {
        "list_projects": {},
        "file_task": {"projectId": project.id, "title": "From outside", "autoStart": True},
        "list_tasks": {"status": "suggested"},
        "read_task": {"taskId": task.id},
    }

    async def use():
        async with stdio_client(server) as streams, ClientSession(*streams) as session:
            await session.initialize()
            assert {each.name for each in (await session.list_tools()).tools} == calls.keys()
            assert (await session.call_tool("read_task", {"taskId": "x"})).is_error
            return [(await session.call_tool(*call)).content[0].text for call in calls.items()]

    projects, _, listed, read = asyncio.run(use())
    assert json.loads(projects)[0]["name"] == "app"
    assert [each["title"] for each in json.loads(listed)] == ["From outside"]
    assert json.loads(read)["messages"][-1]["text"] == "The answer"
    assert project.tasks("suggested")[0]["autoStart"] is False

    headers = {"Authorization": f"Bearer {token}"}
    for method, path, status in (
        ("POST", f"{task.path}/messages", 403),
        ("GET", "/api/events", 403),
        ("GET", "/work", 401),
    ):
        assert httpx.request(method, running.url + path, headers=headers).status_code == status
