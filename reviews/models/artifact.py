import uuid
from typing import Any

from django.db import models
from django.utils import timezone

from orchestrator.core.models import one_of
from projects.models import Project

PINS = ("base", "head", "target")


class WrittenOnce(models.Model):
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError(f"A {self._meta.verbose_name} is never edited.")
        super().save(*args, **options)


class Kind(models.TextChoices):
    CODE = "code"
    DOCUMENT = "document"


class Repository(WrittenOnce):
    """A git repository that has reviews. Its id must match the marker file in its .git folder."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    common_dir = models.TextField(help_text="Where it was when it was marked.")

    class Meta:
        verbose_name_plural = "repositories"

    def __str__(self) -> str:
        return self.common_dir


class Artifact(WrittenOnce):
    """Exactly what was submitted: three pinned commits, or a document's bytes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=10, choices=Kind)
    repository = models.ForeignKey(Repository, on_delete=models.PROTECT)
    project = models.ForeignKey(Project, null=True, on_delete=models.SET_NULL, related_name="+")
    branch = models.CharField(max_length=255, blank=True)
    base_branch = models.CharField(max_length=255, blank=True)
    base = models.CharField(max_length=64, blank=True, help_text="Where the diff starts.")
    head = models.CharField(max_length=64, blank=True)
    target = models.CharField(max_length=64, blank=True, help_text="The base branch's tip.")
    tree = models.CharField(max_length=64, blank=True)
    preview_limit = models.CharField(max_length=20, blank=True, help_text="Which one it is past.")
    path = models.TextField(blank=True)
    resolved_path = models.TextField(blank=True)
    sha256 = models.CharField(max_length=64, blank=True)
    content = models.BinaryField(default=bytes)

    class Meta:
        constraints = [one_of("kind", Kind, table="artifact")]

    def __str__(self) -> str:
        return self.path or f"{self.base[:8]} → {self.head[:8]}"

    @property
    def is_code(self) -> bool:
        return self.kind == Kind.CODE

    @property
    def text(self) -> str:
        return bytes(self.content).decode()

    @property
    def pins(self) -> dict[str, str]:
        """The artifact's git refs, each with the commit that it must point at."""
        names = PINS if self.is_code else ()
        return {
            f"refs/orchestrator/reviews/{self.pk}/{name}": getattr(self, name) for name in names
        }
