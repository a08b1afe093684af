"""Prints each figure beside its target. Names on the command line choose the benchmarks."""

import sys
from importlib import import_module

from benchmarks import stage

# In this order, because each leaves its data for the later ones.
BENCHMARKS = {
    "resources": ("start", "idle"),
    "live": ("follow_up", "model_text", "stored_events"),
    "sandbox": ("sandbox",),
    "pages": ("floor", "transcripts", "switching", "diff", "tabs", "board", "search"),
    "costly_text": ("costly_replies", "huge_files"),
    "strain": ("long_output", "long_watch", "flood"),
}


def main(chosen: list[str]) -> None:
    known = {name: module for module, names in BENCHMARKS.items() for name in names}
    if unknown := set(chosen) - known.keys():
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(known)}.")
    with stage.set_up() as ready:
        for name, module in known.items():
            if name in (chosen or known):
                for figure in getattr(import_module(f"benchmarks.{module}"), name)(ready):
                    print(figure, flush=True)


main(sys.argv[1:])
