import pytest

from tests.support.reviews import submit


@pytest.fixture
def review(project, review_of):
    """Required, of code, and pending."""
    return review_of(project.run(f"@write a.txt one\n{submit()}"))


@pytest.fixture
def document(project, review_of):
    return review_of(project.run(f"@write plan.md # Plan\n{submit(path='plan.md')}"))
