"""Serves until Ctrl-C, after printing the variables that point both CLIs here."""

import argparse
import shlex
from contextlib import suppress
from pathlib import Path

from tests.support.scripted_model import ScriptedModel, client_env

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("home", type=Path, help="a scratch folder for the CLIs' settings")
home = parser.parse_args().home
model = ScriptedModel()
for name, value in client_env(model.url, home).items():
    print(f"export {name}={shlex.quote(value)}", flush=True)
with suppress(KeyboardInterrupt):
    model.serve_forever()
