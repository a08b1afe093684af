from automations.models import NightShift, SavedPrompt, Schedule, ScheduleRun
from orchestrator.core.admin import HistoryAdmin

HistoryAdmin.register(SavedPrompt, "id", "title", "project", "agent")
HistoryAdmin.register(Schedule, "id", "title", "project", "cron", "next_at")
HistoryAdmin.register(ScheduleRun, "id", "schedule", "task", "outcome", "due_at")
HistoryAdmin.register(NightShift, "id", "began_at", "ends_at", "ended_at")
