from planning.models.automation import Automation, RecapMode, SuggestionPolicy
from planning.models.writeup import Writeup, WriteupChanged, WriteupKind
