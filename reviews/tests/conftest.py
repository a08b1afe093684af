import pytest

from tests.support.reviews import Review, submit


@pytest.fixture
def review_of(browser_client):
    def post(path, body):
        return browser_client.post(path, body, content_type="application/json")

    return lambda task: Review(task, post)


@pytest.fixture
def review(project, review_of):
    """Required, of code, and pending."""
    return review_of(project.run(f"@write a.txt one\n{submit()}"))


@pytest.fixture
def document(project, review_of):
    return review_of(project.run(f"@write plan.md # Plan\n{submit(path='plan.md')}"))
