"""The process that answers one of `agents.inquiries`. It does not set Django up."""

import pickle
import sys


def main() -> None:
    question, args, kwargs = pickle.load(sys.stdin.buffer)
    try:
        outcome = question(*args, **kwargs), ""
    except Exception as error:
        outcome = None, str(error) or type(error).__name__
    pickle.dump(outcome, sys.stdout.buffer)
