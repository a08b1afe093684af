from reviews.models.action import Action, ActionState, Delivery, Verb
from reviews.models.artifact import Artifact, Kind, Repository
from reviews.models.cleanup import Cleanup, CleanupKind
from reviews.models.request import Receipt, ReceiptKind, Request, State, Submission

__all__ = [
    "Action",
    "ActionState",
    "Artifact",
    "Cleanup",
    "CleanupKind",
    "Delivery",
    "Kind",
    "Receipt",
    "ReceiptKind",
    "Repository",
    "Request",
    "State",
    "Submission",
    "Verb",
]
