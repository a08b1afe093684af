import pytest

from tests.support.chains import ChainHandle, writes


@pytest.fixture
def chain(project):
    """Three complete steps, which wrote a, b and c."""
    return ChainHandle(project, *map(writes, "abc")).settled()


@pytest.fixture
def pair(project):
    return ChainHandle(project, *map(writes, "ab")).settled()
