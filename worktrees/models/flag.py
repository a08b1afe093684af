from django.db import models


class Flag(models.TextChoices):
    """Something in a change that deserves a closer look."""

    SECRET = "secret", "possible secret"
    TESTS_REMOVED = "tests_removed", "tests removed"
    TESTS_SKIPPED = "tests_skipped", "tests skipped"
    CI_CHANGED = "ci_changed", "CI or hooks changed"
    DEPENDENCIES_CHANGED = "dependencies_changed", "dependencies changed"
    NOT_ALL_READ = "not_all_read", "too large to scan"
