import pytest

from support.uploads import steps, tasks


@pytest.fixture
def work(db, settings, tmp_path, monkeypatch, django_capture_on_commit_callbacks):
    """Runs the worker's job. No wake-up is sent, as if each were lost."""
    settings.MEDIA_ROOT = tmp_path
    monkeypatch.setattr(steps, "_wake_worker", lambda: None)

    def run():
        with django_capture_on_commit_callbacks(execute=True):
            tasks.work()

    return run
