from escalations.models.cases import Escalation, Note, Outcome, Priority, StaffTask
from escalations.models.hours import Hours
from escalations.models.team import Presence, SavedReply, Viewer

__all__ = [
    "Escalation",
    "Hours",
    "Note",
    "Outcome",
    "Presence",
    "Priority",
    "SavedReply",
    "StaffTask",
    "Viewer",
]
