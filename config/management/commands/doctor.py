from typing import Any

from django.core.management import BaseCommand, CommandError

from config.operations.doctor import examine
from orders.diagnosis import Verdict


class Command(BaseCommand):
    help = (
        "Checks the database, broker, worker, model, mail, secrets and store, "
        "and says how to mend each."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for subject, finding in examine():
            self.stdout.write(f"{finding.verdict:5} {subject:9} {finding.detail}")
            if finding.remedy:
                self.stdout.write(f"{'':15} {finding.remedy}")
            if finding.verdict is Verdict.FAIL:
                failed.append(subject)
        if failed:
            raise CommandError(f"To be mended: {', '.join(dict.fromkeys(failed))}.")
