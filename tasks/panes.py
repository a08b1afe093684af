from dataclasses import dataclass


@dataclass(frozen=True)
class Pane:
    """A tab that another app adds. Its page is /tasks/<id>/<name>."""

    name: str
    label: str
    icon: str
    url: str  # of the panel's content
    is_offered: bool
    needs_you: bool = False
    before_context: bool = False
