import pytest

from projects import included_files

KEY = "apps/api/certs/k.pem"


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        *((each, [KEY]) for each in ("apps/*/certs/", "apps/**/*.pem", "certs", "certs/", KEY)),
        ("*.pem", []),
        ("**/.env", [".env"]),
        (".env*", [".env"]),
    ],
)
def test_an_ignored_folder_is_searched_only_if_a_pattern_leads_into_it(repo, pattern, found):
    repo.commit({".gitignore": "certs/\nnode_modules/\n.env\n", "apps/api/app.py": ""})
    repo.write(dict.fromkeys([KEY, ".env", "node_modules/x/.env", "node_modules/x/a.pem"], "x"))
    assert included_files.find(repo.path, pattern) == found
