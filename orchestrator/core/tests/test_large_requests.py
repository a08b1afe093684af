import pytest


@pytest.mark.parametrize(
    "body", ["text=" + "x" * 9 * 2**20, "a=1&" * 3000], ids=["bytes", "fields"]
)
def test_too_large_a_request_is_refused_with_its_limit_and_logs_nothing(
    project, browser_client, caplog, body
):
    path = f"/tasks/{project.create().id}/file/preview"
    answer = browser_client.post(path, body, content_type="application/x-www-form-urlencoded")
    assert (answer.status_code, "A request can hold at most" in answer.text) == (400, True)
    assert not caplog.records
