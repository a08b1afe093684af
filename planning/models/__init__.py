from planning.models.automation import Automation, RecapMode, SuggestionPolicy
from planning.models.writeup import Writeup, WriteupChanged, WriteupKind

__all__ = [
    "Automation",
    "RecapMode",
    "SuggestionPolicy",
    "Writeup",
    "WriteupChanged",
    "WriteupKind",
]
