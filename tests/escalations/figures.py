"""Counts and reads the dashboard's figures."""

from audit.trail.sealer import seal_events
from escalations.tasks import store_days
from tests.escalations.desk import panels_of

SHIPPING, UNKNOWN = "how long does shipping take?", "Do you price match?"


def store_counts():
    seal_events()
    store_days()


def figures_for(staff, days=7):
    return panels_of(staff.browser.get("/admin/dashboard/", {"days": days}))
