import os
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from orchestrator.core import markdown
from orchestrator.core.budgets import helpers
from orchestrator.core.budgets.cache import SizedCache
from tests.support.waiting import is_gone, wait_for

PLAIN = "shown as plain text"
UNCLOSED_COMMENTS = "```js\n" + "/* a\n" * 30_000 + "```"
COSTLY = {
    "padded tables": ("|a" * 260 + "|\n" + "|-" * 260 + "|\n" + "|b\n" * 250 + "\n") * 20,
    "a repeated reference": "[a]: https://a.invalid/" + "x" * 40_000 + "\n\n[a] " * 9000,
    "nested emphasis": "*a " * 5000 + "b* " * 5000,
    "open brackets": "![[" * 300_000,
    "list items": "- a\n" * 250_000,
}


@pytest.mark.parametrize("name", COSTLY)
def test_costly_markdown_is_shown_whole_as_plain_text(name):
    rendered = markdown.render(f"<b>\n\n{COSTLY[name]}")
    assert PLAIN in rendered
    assert f"&lt;b&gt;\n\n{COSTLY[name]}<" in rendered


def test_a_text_past_the_size_limit_keeps_its_ends_and_says_what_is_left_out():
    rendered = markdown.render("first " + "word " * 2_000_000 + "last")
    assert re.search("first .*characters left out.* last", rendered, re.DOTALL)
    assert len(rendered) < markdown.MOST_CHARACTERS + 1000


def test_a_long_document_and_a_dense_table_are_still_formatted():
    section = "## Step\n\nSome **words** that explain the step, at the usual length of one.\n\n"
    assert markdown.render(section * 2000).count("<h2>") == 2000
    assert markdown.render("|a|b|c|\n|-|-|-|\n" + "|1|2|3|\n" * 2000).count("<td>") == 6000


def test_code_that_is_costly_to_colour_loses_only_its_colours():
    rendered = markdown.render(f"**Bold**\n\n```python\ndef f(): ...\n```\n\n{UNCLOSED_COMMENTS}")
    assert "<strong>Bold</strong>" in rendered
    assert '<span class="k">def</span>' in rendered
    assert "/* a\n" * 29_999 in rendered


def test_the_texts_of_one_page_share_a_budget_and_what_missed_out_is_not_remembered(monkeypatch):
    monkeypatch.setattr(helpers, "SHARED_SECONDS", 0.2)
    long_text = "A **paragraph** that comes late.\n\n" * 3000
    with helpers.shared_budget():
        markdown.render(f"{UNCLOSED_COMMENTS}\n\nFirst on its page")
        assert PLAIN in markdown.render(long_text)
    assert PLAIN not in markdown.render(long_text)


def test_a_helper_that_has_died_is_replaced():
    helper = psutil.Process(helpers.run(os.getpid))
    helper.kill()
    wait_for(lambda: is_gone(helper))
    assert helpers.run(os.getpid) not in (None, helper.pid)


def test_a_helper_that_never_answers_is_ended(monkeypatch):
    monkeypatch.setattr(helpers, "_pool", helpers._Pool())
    monkeypatch.setattr(helpers, "_ANSWER_SECONDS", 2)
    helper = psutil.Process(helpers.run(os.getpid))
    assert helpers.run(signal.pause) is None
    assert is_gone(helper)


def test_work_that_cannot_be_interrupted_ends_its_helper(monkeypatch):
    monkeypatch.setattr(helpers, "_pool", helpers._Pool())
    monkeypatch.setattr(helpers, "_ANSWER_SECONDS", None)
    assert helpers.run(sum, range(10**12)) is None
    assert helpers.run(sum, range(4)) == 6


def test_a_helper_that_has_grown_gives_its_memory_back():
    helper = psutil.Process(helpers.run(os.getpid))
    helpers.run(exec, "import sys; sys.ballast = b'x' * 10**8")
    wait_for(lambda: is_gone(helper), "the helper to end")


def test_a_stream_gets_a_helper_while_pages_hold_all_of_theirs(tmp_path):
    os.mkfifo(never := tmp_path / "never")
    with never.open("r+b", buffering=0) as writer, ThreadPoolExecutor() as pool:
        pages = [pool.submit(helpers.run, Path.read_bytes, never) for _ in range(3)]
        wait_for(lambda: not helpers._PAGE_PLACES._value, "the pages to take their places")
        with helpers.shared_budget(for_stream=True):
            assert helpers.run(len, "abc") == 3
        assert not any(page.done() for page in pages)
        never.unlink()
        writer.close()


def test_the_cache_drops_its_oldest_entries_by_size():
    cache = SizedCache[str](10, len)
    for key, value in (("a", "12345"), ("b", "12345"), ("huge", "x" * 11), ("c", "1")):
        cache.get(key, value.__str__)
    assert [cache.get(key, str, keep=False) for key in ("a", "b", "huge", "c")] == [
        "",
        "12345",
        "",
        "1",
    ]


def test_the_cache_makes_a_value_once_for_threads_that_want_it_together():
    cache, asking, made = SizedCache[str](10, len), threading.Barrier(4), []

    def ask(_):
        asking.wait()
        return cache.get("key", lambda: made.append(helpers.run(os.getpid)) or "value")

    with ThreadPoolExecutor(4) as pool:
        assert (list(pool.map(ask, range(4))), len(made)) == (["value"] * 4, 1)


def test_a_page_that_is_out_of_time_does_not_wait_for_a_value_that_is_being_made():
    cache = SizedCache[str](10, len)
    assert cache.get("key", lambda: cache.get("key", lambda: "quick", keep=False)) == "quick"
