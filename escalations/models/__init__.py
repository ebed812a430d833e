"""The tables of the queue, opening hours, reviews and the team."""

from escalations.models.cases import Escalation, Note, Outcome, Priority, StaffTask
from escalations.models.days import CountedDays
from escalations.models.hours import Hours
from escalations.models.quality import BadCase, Cause, Review
from escalations.models.team import Presence, SavedReply, Viewer

__all__ = [
    "BadCase",
    "Cause",
    "CountedDays",
    "Escalation",
    "Hours",
    "Note",
    "Outcome",
    "Presence",
    "Priority",
    "Review",
    "SavedReply",
    "StaffTask",
    "Viewer",
]
