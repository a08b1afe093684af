from agents.guidance import with_guidance


def test_imports_are_followed_inside_the_repository_only(repo):
    (repo.path.parent / "private.md").write_text("PRIVATE")
    repo.write(
        {
            "CLAUDE.md": "\ufeffSee @docs/style.md and @../private.md.\r\n",
            "docs/style.md": "Be brief, as @../CLAUDE.md says.",
        }
    )
    assert with_guidance("Ours.", repo.path, ["CLAUDE.md"]) == (
        "Ours.\n\n"
        "The repository's instructions, from CLAUDE.md:\n\nSee @docs/style.md and "
        "@../private.md.\n\n\n"
        "The repository's instructions, from docs/style.md:\n\nBe brief, as @../CLAUDE.md says."
    )
