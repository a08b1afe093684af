import socket
import sys

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support import dev_server
from tests.support.api import tool

PUBLIC = "orch.example.test"
ECHO_SOCKET = """
import os
from websockets.sync.server import serve
def echo(peer):
    peer.send(peer.request.headers.get("Cookie", "none"))
    for message in peer: peer.send(message)
port = int(os.environ["PORT"])
serve(echo, "127.0.0.1", port, subprotocols=["hmr"], max_size=None).serve_forever()
"""


@pytest.fixture(scope="module")
def instance(start_shared):
    settings = {"ORCH_PUBLIC_URL": f" HTTPS://{PUBLIC}:443/", "ORCH_SERVICE_HOSTS": "1"}
    with start_shared(**settings) as instance:
        yield instance


@pytest.fixture
def task(instance, repo):
    task = instance.add_project(repo, devCommand=f"ALSO_IPV6=1 {dev_server.COMMAND}").run()
    yield task
    task.delete()  # its services end with it


def way_in(task):
    [[service]] = task.api.query(
        f"SELECT id FROM services_service WHERE task_id = {task.id} AND name = 'dev'"
    )
    return f"/services/{service}"


def visitor(instance, host):
    return httpx.Client(base_url=instance.url, headers={"Host": host}, timeout=30)


def enter(client, link):
    cookie = client.get(httpx.URL(link).raw_path.decode()).headers["Set-Cookie"]
    assert cookie.endswith("HttpOnly; SameSite=Lax; Secure")
    client.headers["Cookie"] = cookie.partition(";")[0]


def test_a_service_is_private_then_shared_then_public_and_gets_nothing_of_ours(instance, task):
    task.serving()
    host, owner = f"t{task.id}-dev--{PUBLIC}", instance.logged_in()
    guest, me = visitor(instance, host), visitor(instance, host)
    assert guest.get("/").status_code == 401
    assert visitor(instance, f"t{task.id}-ssh--{PUBLIC}").get("/").status_code == 404
    assert (
        owner.get(way_in(task)).headers["Location"].startswith(f"http://task-{task.id}.localhost:")
    )
    enter(me, owner.get(way_in(task), headers={"Host": PUBLIC}).headers["Location"])
    ours = {
        "Cookie": (
            f"{me.headers['Cookie']}; app=1; {'; '.join(map('='.join, owner.cookies.items()))}"
        ),
        "Authorization": f"Bearer {instance.token}",
        "Cf-Access-Jwt-Assertion": "jwt",
        "Origin": f"https://{host}",
        "X-Forwarded-Proto": "https",
    }
    seen = me.post("/echo/a%2Fb?x=1", content="body", headers=ours).json()
    assert (seen["path"], seen["body"], seen["cookie"]) == ("/echo/a%2Fb?x=1", "body", "app=1")
    assert (seen["origin"], "orch_" in str(seen), "jwt" in str(seen)) == (
        f"http://localhost:{task['port']}",
        False,
        False,
    )
    assert me.post("/echo", headers={"Origin": f"https://t999-dev--{PUBLIC}"}).status_code == 403
    assert "x-forwarded-proto" not in seen
    assert me.post("/echo", headers={"Origin": "null"}).status_code == 403
    assert me.post("/echo", headers={"Origin": "null", "Sec-Fetch-Site": "same-origin"}).is_success
    assert (me.post("/hang-up").status_code, task.worktree.read("posts")) == (502, "x")
    away = me.get("/away")
    assert (away.headers["Location"], away.headers.get_list("Set-Cookie")) == (
        f"https://{host}/there",
        ["app=1; Path=/"],
    )
    assert "Sample" in me.get("/api/projects").text  # the service's, never ours

    enter(guest, task.post("services/dev/share", visibility="shared").service()["url"])
    with guest.stream("GET", "/stream") as response:
        lines = response.iter_lines()
        assert next(lines) == "first"
        task.worktree.write({"go": ""})
        assert list(lines) == ["second"]
    web = instance.child("web")
    before = web.memory_info().rss
    with guest.stream("GET", "/flood") as response:
        next(pieces := response.iter_raw())
        assert sum(task["running"] for _ in range(20)) == 0  # the reader dawdles meanwhile
        assert web.memory_info().rss - before < 30 * 2**20
        pieces.close()
    task.post("services/dev/share", visibility="private")
    assert guest.get("/").status_code == 401
    task.post("services/dev/share", visibility="public")
    assert guest.get("/").status_code == 200
    task.post("services/dev/stop")
    assert guest.get("/").status_code == 503


def test_a_websocket_passes_through_until_its_link_ends(instance, task):
    task.worktree.write({"echo.py": ECHO_SOCKET})
    task.send(tool("expose_service", name="hot", command=f"{sys.executable} echo.py")).settled()
    task.service("hot", listening=True)
    task.post("services/hot/share", visibility="public")
    with connect(
        f"ws://t{task.id}-hot--{PUBLIC}/",
        sock=socket.create_connection(("127.0.0.1", instance.port)),
        subprotocols=["hmr"],
        max_size=None,
        additional_headers={"Cookie": "orch_x=1; app=2"},
    ) as peer:
        peer.send("é")
        peer.send(b"\xff")
        assert [peer.subprotocol, *(peer.recv(30) for _ in range(3))] == [
            "hmr",
            "app=2",
            "é",
            b"\xff",
        ]
        peer.send(large := bytes(3 * 2**20))
        assert peer.recv(30) == large
        task.post("services/hot/share", visibility="private")
        with pytest.raises(ConnectionClosed):
            peer.recv(30)

    task.send(tool("expose_service", name="us", port=instance.port)).settled()
    assert [each["name"] for each in task.get("services")["services"]] == ["dev", "hot"]


def test_a_private_preview_closes_when_its_browser_is_logged_out(instance, task):
    task.serving()
    owner, me = instance.logged_in(), visitor(instance, f"t{task.id}-dev--{PUBLIC}")
    enter(me, owner.get(way_in(task), headers={"Host": PUBLIC}).headers["Location"])
    assert me.get("/").status_code == 200
    instance.as_a_browser(owner)("/logout", "")
    assert me.get("/").status_code == 401


def test_the_public_url_gives_hosts_origins_and_secure_cookies(instance, task):
    outside = visitor(instance, PUBLIC)
    cookies = outside.get(httpx.URL(instance.login_url).raw_path.decode()).headers.get_list(
        "Set-Cookie"
    )
    assert [("Secure" in each, "Domain" in each) for each in cookies] == [(True, False)] * 2
    token = {"Authorization": f"Bearer {instance.token}"}
    for client, origin, status in (
        (outside, f"https://{PUBLIC}", 200),
        (visitor(instance, "127.0.0.1"), f"https://{PUBLIC}", 200),
        (outside, f"http://{PUBLIC}", 403),
        (visitor(instance, "other.example.test"), "https://other.example.test", 400),
    ):
        response = client.post(f"{task.path}/seen", headers={**token, "Origin": origin})
        assert (response.status_code, "ORCH_PUBLIC_URL" in response.text) == (status, status != 200)
