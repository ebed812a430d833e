import io
import os
import time

import pytest
from django.core.management import call_command

from tests.orders.test_exports import table


@pytest.fixture
def load(db, tmp_path, monkeypatch):
    """Runs `import_data` on text, bytes or an export's rows, and returns its report."""
    monkeypatch.setattr("audit.management.base.migrate", lambda: None)  # done, and slow

    def run(content, *options, hours_old=0, name="export.csv"):
        content = table(content) if isinstance(content, list) else content
        path, out = tmp_path / name, io.StringIO()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        os.utime(path, (written := time.time() - hours_old * 3600, written))
        call_command("import_data", path, *options, stdout=out, stderr=io.StringIO())
        return out.getvalue()

    return run
