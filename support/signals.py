"""How `support` reaches the apps above it. Each is sent inside the transaction that it reports."""

from django.dispatch import Signal

# With `conversation` and `handoff`. The receiver queues the case and writes the wait message.
handed_off = Signal()

# With `conversation`, `kind` (of a staff task), `order`, `action` (or None), `details` and
# `key`, which names the work: while a task with that key is open, there is no second one.
# `details` are for staff: a lazy string is put into the shop's language. Without any, the action
# is written out.
staff_task_needed = Signal()
