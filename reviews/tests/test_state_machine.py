"""Random histories of one task with a required review of its code."""

import itertools

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from tests.support.landing_queue import entry
from tests.support.repos import Repo
from tests.support.reviews import offer, submit
from tests.support.waiting import wait_for


class Reviewed(RuleBasedStateMachine):
    def __init__(self, api, review_of, folder, seen):
        super().__init__()
        self.api, self.seen, self.numbers = api, seen, itertools.count()
        self.repo = Repo.create(folder)
        project, self.accepted_work = api.add_project(self.repo, checkCommand="true"), None
        self.task = project.run(f"@write work.txt first\n{submit()}")
        self.review = review_of(self.task)
        self.base, self.accepted, self.is_waived = self.repo.tip(), None, False

    def attempt(self, method, route, body=None):
        response = self.api.request(method, self.task.path + route, body)
        assert response.status_code < 300 or response.status_code == 409, response.text
        return response.status_code < 300

    @rule(how=st.sampled_from(["turn", "edit", "commit", "base", "sync", "rewind"]))
    def change(self, how):
        content = f"{next(self.numbers)}\n"
        if how == "turn":
            self.task.send(f"@write work.txt {content}").settled()
        elif how == "base":
            self.base = self.repo.commit({"theirs.txt": content})
        elif how == "sync":
            self.attempt("POST", "/sync")
        elif how == "rewind":
            self.attempt("POST", "/rewind", {"turnId": self.task.get("turns")["turns"][0]["id"]})
        else:
            getattr(self.task.worktree, "write" if how == "edit" else "commit")(
                {"more.txt": content}
            )

    @rule(accepts=st.booleans())
    def resubmit(self, accepts):
        if self.attempt("POST", "/reviews", offer(of=self.review)):
            self.accepted, self.is_waived = None, False
            self.decide("accept" if accepts else "merge")

    @rule(action=st.sampled_from(["accept", "merge", "withdraw", "waive"]))
    def decide(self, action):
        head, was_closed = self.task.worktree.tip(), self.task["status"] == "done"
        if self.review.send(self.review.body(action)).status_code == 200:
            self.accepted = head if action == "accept" else self.accepted
            self.accepted_work = self.work() if action == "accept" else self.accepted_work
            self.is_waived |= action == "waive"
            self.check_closing(was_closed)

    @rule(route=st.sampled_from([("POST", "/merge"), ("PATCH", "", {"status": "done"})]))
    def finish(self, route):
        was_closed = self.task["status"] == "done"
        self.seen.add(f"{route[0]} {self.attempt(*route)}")
        self.check_closing(was_closed)

    @rule(accepts=st.booleans(), meanwhile=st.sampled_from(["base", "sync", "edit"]))
    def land(self, accepts, meanwhile):
        if accepts:
            self.resubmit(accepts)
        self.change(meanwhile)
        was_closed, path = self.task["status"] == "done", f"{self.task.path}/land"
        if (reply := self.api.request("POST", path)).status_code == 202:
            queued = entry(self.api, reply.json())
            wait_for(lambda: queued["state"] != "queued")
            if queued["state"] == "landed" and not self.is_waived:
                # A carried acceptance may be of another commit, but never of other work.
                assert self.work() == self.accepted_work
                self.accepted = self.task.worktree.tip()
                self.seen.add("landed by the queue")
            self.check_closing(was_closed)

    def work(self):
        files = (self.task.worktree.path / name for name in ("work.txt", "more.txt"))
        return [file.exists() and file.read_text() for file in files]

    def check_closing(self, was_closed):
        if self.task["status"] == "done" and not was_closed and not self.is_waived:
            assert self.task.worktree.tip() == self.accepted
            assert self.task.worktree.status() == "" or self.review["applicability"] == "landed"

    @invariant()
    def nothing_but_the_accepted_head_reaches_the_base(self):
        if (tip := self.repo.tip()) != self.base and not self.is_waived:
            assert self.repo.git("log", "-1", "--format=%P").split() == [self.base, self.accepted]
            self.seen.add("landed as accepted")
        self.base = tip


def test_only_what_was_accepted_lands_or_completes(api, worker, review_of, tmp_path):
    folders, seen = (tmp_path / str(number) for number in itertools.count()), set()
    # One fixed history, so that the invariant is sure to be put to work.
    known = Reviewed(api, review_of, next(folders), seen)
    for step, *arguments in [
        (known.finish, ("POST", "/merge")),
        (known.finish, ("PATCH", "", {"status": "done"})),
        (known.land, True, "edit"),
        (known.land, True, "base"),
    ]:
        step(*arguments)
        known.nothing_but_the_accepted_head_reaches_the_base()
    assert seen == {"landed as accepted", "landed by the queue", "POST False", "PATCH False"}
    quick = settings(
        max_examples=3,
        stateful_step_count=16,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Reviewed(api, review_of, next(folders), seen), settings=quick)
