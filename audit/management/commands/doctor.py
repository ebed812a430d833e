from typing import Any

from django.core.management import BaseCommand, CommandError

from audit.monitoring.checks import Verdict, run_checks


class Command(BaseCommand):
    help = (
        "Checks the database, broker, worker, model, mail, secrets and store, "
        "and says how to mend each."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        failed = []
        for subject, finding in run_checks():
            self.stdout.write(f"{finding.verdict:5} {subject:9} {finding.detail}")
            if finding.remedy:
                self.stdout.write(f"{'':15} {finding.remedy}")
            if finding.verdict is Verdict.FAIL:
                failed.append(subject)
        if failed:
            raise CommandError(f"To be mended: {', '.join(dict.fromkeys(failed))}.")
