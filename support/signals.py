"""How `support` reaches the apps above it. Each is sent inside the transaction that it reports."""

from django.dispatch import Signal

# With `conversation` and `handoff`. The receiver queues the case and writes the wait message.
handed_off = Signal()

# With `conversation`, `kind` (of a staff task), `order`, `details`, `action` (or None) and
# `key`, which names the work: while a task with that key is open, there is no second one.
staff_task_needed = Signal()
