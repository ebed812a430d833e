from django.conf import settings

from audit.monitoring.checks import Finding, Verdict
from orders.port import Snippet
from orders.stores.builtin.store import BuiltinStore


class KioskStore(BuiltinStore):
    def diagnose(self):
        yield Finding(Verdict.OK, f"The kiosk {settings.KIOSK_NAME} is open.")

    def snippet(self, script_url):
        return Snippet(f"kiosk.load({script_url})", "Type this into the till.")
