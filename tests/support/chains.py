from tests.support.api import TaskHandle, tool
from tests.support.waiting import wait_for


def complete(summary="Did it"):
    return tool("complete_step", summary=summary)


def writes(name, text="one"):
    return f"@write {name} {text}\n{complete(f'Wrote {name}')}"


class ChainHandle:
    """Steps are numbered from 1, as people do."""

    def __init__(self, project, *scripts, agents=()):
        steps = [{"title": f"Step {n}", "description": text} for n, text in enumerate(scripts, 1)]
        for step, agent in zip(steps, agents, strict=False):
            step["agent"] = agent
        made = project.api.call("POST", f"{project.path}/chains", {"steps": steps})
        self.api, self.id, self.path = project.api, made["id"], f"/api/chains/{made['id']}"
        self.tasks = [TaskHandle(self.api, step["id"]) for step in made["steps"]]

    def __getitem__(self, key):
        return self.tasks[key - 1] if isinstance(key, int) else self.api.call("GET", self.path)[key]

    def of_steps(self, key):
        return [step[key] for step in self["steps"]]

    def settled(self, state="finished"):
        wait_for(
            lambda: self.api.chain_state(self.id) != "running", "the chain to settle", timeout=90
        )
        assert self["state"] == state, (self["state"], self["trouble"], self.of_steps("pause"))
        return self

    def post(self, route, **body):
        self.api.call("POST", f"{self.path}/{route}", body)
        return self

    def refusal(self, route, status=409, **body):
        return self.api.refusal("POST", f"{self.path}/{route}", body, status)

    def send_back(self, number, feedback, **options):
        return self.post("send-back", taskId=self[number].id, feedback=feedback, **options)
