import re
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).parents[2]


def test_the_installed_wheel_does_the_main_job(instance, repo, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if "/tests/" in name]

    # An environment that borrows the dependencies, but cannot see the checkout.
    venv.create(tmp_path / "env", with_pip=True)
    [packages] = tmp_path.glob("env/lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = [tmp_path / "env/bin/pip", "install", "--no-index", wheel]
    subprocess.run(install, check=True, capture_output=True)

    instance.command = [str(tmp_path / "env/bin/orchestrator")]
    task = instance.start().add_project(repo).run("@write a.txt a", agent="codex").post("merge")
    assert repo.read("a.txt") == "a\n"
    with httpx.Client(base_url=instance.url) as browser:
        browser.get(instance.login_url)
        assets = set(re.findall('"(/static/[^"#]+)', browser.get(f"/tasks/{task.id}").text))
        assert len(assets) > 5
        assert {browser.get(asset).status_code for asset in assets} == {200}
    instance.stop()
    instance.start("--demo")
