from landing.models.coming_conflict import ComingConflict, ConflictScan, ConflictsChanged
from landing.models.landing import Landing, LandingState
from landing.models.pull_request import ForgeOutage, PullRequest, PullRequestState
from landing.models.request import LandingRequest, QueueChanged, RequestState, Route, Shown
from landing.models.turn_check import TurnCheck, TurnCheckState
