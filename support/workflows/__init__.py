"""One file for each customer task. Any module here that declares a workflow is picked up."""

import importlib
import pkgutil

from support.workflows.declaration import WORKFLOWS, Workflow, topic_of

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

MENU = ["order_status", "return", "cancel", "search"]

__all__ = ["MENU", "WORKFLOWS", "Workflow", "topic_of"]
