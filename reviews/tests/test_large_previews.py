from reviews import previews
from reviews.models import Artifact


def test_a_reviews_patch_says_when_a_huge_text_file_is_left_out(repo):
    base = repo.tip()
    repo.commit({"a.txt": "small\n", "huge.log": ("x" * 999 + "\n") * 35_000})
    preview = previews.read(repo.path, Artifact(base=base, head=repo.tip()))
    assert (preview.limit, "+small" in preview.diff, len(preview.diff) < 1000) == (
        "size_limit",
        True,
        True,
    )
