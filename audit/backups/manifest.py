"""What a backup says about itself."""

from pathlib import Path
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, Field

from audit.backups.tables import Layout

Key = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

# The first release did not list its migrations in its backups.
FIRST_RELEASE = [
    ("admin", "0003_logentry_add_action_flag_choices"),
    ("audit", "0001_initial"),
    ("auth", "0012_alter_user_first_name_max_length"),
    ("axes", "0010_accessattemptexpiration"),
    ("compliance", "0003_repeated_erasures"),
    ("config", "0001_initial"),
    ("contenttypes", "0002_remove_content_type_name"),
    ("escalations", "0002_counted_days"),
    ("orders", "0003_keep_what_happened_here"),
    ("otp_totp", "0003_add_timestamps"),
    ("sessions", "0001_initial"),
    ("support", "0001_initial"),
    ("uploads", "0002_language"),
]


class BadBackup(Exception):
    pass


class Manifest(BaseModel):
    """A new field needs a default, which says what the backups made before it were like."""

    made_at: AwareDatetime
    tables: Layout
    removals: Path
    migrations: list[tuple[str, str]] = FIRST_RELEASE  # each app's last
    has_secrets: bool = True
    two_step: list[str] = []  # the accounts that had it
    signers: dict[Key, int] = {}  # the trail's public keys: see `audit.trail.earlier_keys`
    hash_keys: dict[str, Key] = {}
