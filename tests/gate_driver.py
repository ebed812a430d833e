"""Drives a write through the real gate and worker with no reader, as a workflow would."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from audit.trail.events import AGENT
from escalations.models import Escalation
from escalations.queue import decisions, ownership
from escalations.staff.roles import ensure_account
from orders.errors import Refusal
from orders.port import get_store
from support.agent.worker import work_on
from support.conversations import customer
from support.conversations.changes import changing, with_context
from support.identity.verification import Identity
from support.models import Consent, Policy, Proof, Status
from support.tools import actions, gate
from support.tools.declaration import write_tool_named


class GateDriver:
    def __init__(self, customer_id):
        now, identity = timezone.now(), None
        if customer_id:
            shopper = get_store().get_customer(customer_id)
            identity = Identity(shopper, Proof.JWT, now, now + timedelta(hours=1))
        self.id = customer.start_conversation(identity=identity, client_address=str(uuid4()))[0].id

    def propose(self, tool, arguments, status=Status.PROPOSED, **fields):
        caller = gate.Caller(with_context().get(pk=self.id), AGENT, Policy.current(), [tool])
        plan = gate.prepare(caller, write_tool_named(tool), arguments)
        with changing(self.id) as conversation:
            return actions.propose(conversation, plan, AGENT, status, **fields)

    def attempt(self, tool, arguments, *, confirmed=True, approved=True):
        """Returns the code that refused the write, or else its status."""
        try:
            if confirmed:
                action = self.propose(tool, arguments)
                customer.confirm_action(conversation_id=self.id, action_id=action.id)
            else:  # as if the agent had gone ahead on the request alone
                action = self.propose(tool, arguments, Status.CONFIRMED, consent=Consent.REQUEST)
        except Refusal as refusal:
            return refusal.code
        self._work(action)
        if action.status == Status.SUSPENDED and approved:
            case = Escalation.objects.get(conversation=self.id, closed_at=None)
            supervisor = {"case": case, "staff": ensure_account("supervisor", "supervisor")}
            decisions.approve(**supervisor, seen=case.conversation.last_seq)
            self._work(action)
            ownership.hand_back(**supervisor, seen=None)
            self._work(action)
        return action.rule if action.status in (Status.VOID, Status.FAILED) else action.status

    def _work(self, action):
        work_on(self.id)
        action.refresh_from_db()
