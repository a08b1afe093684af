from reviews.models.action import Action, ActionState, Delivery, Verb
from reviews.models.artifact import Artifact, Kind, Repository
from reviews.models.cleanup import Cleanup, CleanupKind
from reviews.models.line_comment import LineComment
from reviews.models.request import Receipt, ReceiptKind, Request, RequestQuerySet, State, Submission
from reviews.models.second_opinion import SecondOpinion
