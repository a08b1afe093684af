from tests.support.waiting import wait_for


def sees(task, *conflicts):
    wanted = [{"taskId": other and other.id, "paths": paths} for other, paths in conflicts]
    wait_for(lambda: task.get("conflicts")["conflicts"] == wanted, f"{wanted}")


def test_conflicts_are_seen_after_each_turn_and_landing_and_go_once_resolved(project, repo):
    repo.commit({"long": "".join(f"{number}\n" for number in range(20))})
    one = project.run("@write README.md one\n@run sed -i 1d long")
    elsewhere = project.run("@run echo end >> long")
    other = project.run("@write README.md other\n@write b b")
    sees(one, (other, ["README.md"]))
    sees(other, (one, ["README.md"]))
    sees(elsewhere)
    one.post("merge")
    sees(other, (None, ["README.md"]))
    other.post("sync").send("Look at it").settled()
    sees(other)
    sees(other.post("sync/abort"), (None, ["README.md"]))
    other.post("sync").worktree.write({"README.md": "both\n"})
    sees(other.post("sync"))
