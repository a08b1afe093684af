from worktrees.models.checkout import STATES_WITH_FILES, Checkout, CheckoutState, Notice
from worktrees.models.checkpoint import Checkpoint
from worktrees.models.flag import Flag
from worktrees.models.preferences import Editor, WorktreePreferences
from worktrees.models.preparation import Preparation
from worktrees.models.shared_change import SharedChange, SharedChangeState
from worktrees.models.viewed_file import ViewedFile
