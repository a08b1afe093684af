import pytest


@pytest.fixture(scope="package")
def running(start_shared):
    """One instance for the tests that bring no settings of their own, and leave it running."""
    with start_shared() as instance:
        yield instance
