"""Where personal data is kept, and whether the trail still verifies."""

from audit.trail.reconciliation import reconcile
from audit.trail.sealer import seal_events
from audit.trail.verification import verify_trail

HOLDERS = {
    *("audit_content", "uploads_upload"),
    *(f"orders_{t}" for t in ["customer", "paymentmethod", "order", "parcel", "refund", "return"]),
    *(f"support_{t}" for t in ["message", "taskstate", "customercontext", "action", "code"]),
    *(f"support_{t}" for t in ["mail", "rating", "unansweredquestion"]),
    *(f"escalations_{t}" for t in ["escalation", "note", "stafftask", "badcase"]),
}


def verify():
    seal_events()
    verify_trail()
    reconcile()
