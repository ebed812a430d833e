"""The product's settings, cut off from whatever the person running the tests has configured."""

import atexit
import os
import tempfile

scratch = tempfile.TemporaryDirectory(prefix="counterhand-tests-")
atexit.register(scratch.cleanup)
KEPT = ("COUNTERHAND_EVAL_DATA", "COUNTERHAND_ENCODER", "COUNTERHAND_RERANKER", "COUNTERHAND_TEST_")
for name in list(os.environ):
    if name.startswith(
        ("COUNTERHAND_", "ANTHROPIC_", "SHOPIFY_", "STRIPE_", "EMAIL_URL", "REDIS_URL")
    ) and not name.startswith(KEPT):
        del os.environ[name]
os.environ["COUNTERHAND_DATA_DIR"] = scratch.name
os.environ["DATABASE_URL"] = os.environ.get("COUNTERHAND_TEST_DATABASE_URL", "")

from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR, DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file and not memory, so that threads contend as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"counterhand_test_{os.getpid()}"}

MAIL_IS_SET_UP = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
