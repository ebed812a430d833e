from audit.privacy.apps import PrivacyConfig  # noqa: F401  (until the settings name that app)
