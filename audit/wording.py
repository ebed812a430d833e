"""Events are stored as a dotted name plus data, and put into words when they are shown."""

from django.utils.translation import gettext_lazy as _

from audit.models import Event
from audit.trail import personal_part

SENTENCES = {
    "conversation.started": _("Started a conversation"),
    "conversation.closed": _("Closed the conversation"),
    "conversation.reopened": _("Reopened the conversation"),
    "conversation.degraded": _("Put the conversation in degraded mode"),
    "conversation.restored": _("Lifted degraded mode"),
    "conversation.taken_over": _("Took over the conversation"),
    "conversation.handed_off": _("Handed off to staff"),
    "conversation.handed_back": _("Handed back to the agent"),
    "conversation.rated": _("Rated the conversation"),
    "task.opened": _("Opened a task for staff"),
    "identity.verified": _("Proved who they are"),
    "identity.code_sent": _("Asked for a one-time code"),
    "identity.code_refused": _("Gave a wrong or expired code"),
    "message.sent": _("Wrote"),
    "message.read": _("Read the message as"),
    "text.withheld": _("Withheld what the model wrote"),
    "tool.read": _("Looked something up"),
    "tool.refused": _("Was refused"),
    "action.proposed": _("Proposed an action"),
    "action.confirmed": _("Confirmed the action"),
    "action.declined": _("Declined the action"),
    "action.expired": _("Let the proposal expire"),
    "action.void": _("Voided the action"),
    "action.suspended": _("Held the action for approval"),
    "action.withdrawn": _("Withdrew the request"),
    "action.approved": _("Approved the action"),
    "action.rejected": _("Rejected the action"),
    "action.running": _("Began the action"),
    "action.done": _("Finished the action"),
    "action.requested": _("Passed the action to staff to carry out"),
    "action.failed": _("Could not carry out the action"),
    "action.unknown": _("Lost track of the action's outcome"),
    "policy.changed": _("Changed the policy"),
    "policy.ceiling_passed": _("Found anomalies for more customers than the policy allows"),
    "handoff.needed": _("Marked the handoff as needed"),
    "handoff.not_needed": _("Marked the handoff as not needed"),
    "review.passed": _("Reviewed it: no handoff was needed"),
    "review.missed": _("Reviewed it: it should have been handed off"),
    "bad_case.filed": _("Filed a bad case"),
    "bad_case.changed": _("Changed a bad case"),
    "bad_case.withdrawn": _("Withdrew a bad case"),
    "bad_case.exported": _("Exported a bad case"),
    "backup.restored": _("Restored from a backup"),
    "store.imported": _("Imported store data"),
    "conversation.viewed": _("Opened the conversation"),
    "conversation.erased": _("Erased the conversation’s content"),
    "content.expired": _("Erased content that is past the retention period"),
    "shopify.privacy_requested": _("Took a privacy request from Shopify"),
    "erasure.ordered": _("Ordered a person’s data to be erased"),
    "customer.erased": _("Erased a person’s data"),
    "customer.exported": _("Exported a person’s data"),
    "trail.exported": _("Exported the audit trail"),
    "checkpoint.exported": _("Exported a checkpoint"),
    "staff.signed_in": _("Signed in"),
    "staff.signed_out": _("Signed out"),
    "staff.sign_in_refused": _("Gave a wrong password or code"),
    "staff.locked_out": _("Was locked out after too many wrong tries"),
    "account.created": _("Created an account"),
    "account.role_changed": _("Changed a role"),
    "account.password_changed": _("Stored a new password"),
    "account.password_set": _("Set an account’s password"),
    "account.two_step_on": _("Turned on two-step sign-in"),
    "account.two_step_off": _("Turned off two-step sign-in"),
    "account.unlocked": _("Ended a lockout"),
    "admin.added": _("Added"),
    "admin.changed": _("Changed"),
    "admin.deleted": _("Deleted"),
    "token.created": _("Created an API token"),
}


def describe(event: Event) -> str:
    """Another app's event that has no sentence here reads as its name: "Return received"."""
    sentence = SENTENCES.get(event.name) or event.name.replace(".", " ").replace("_", " ")
    sentence = sentence[:1].upper() + sentence[1:]
    detail = personal_part(event).get("text") or event.data.get("summary")
    return f"{sentence}: {detail}" if detail else sentence
