"""The audit trail, privacy and webhooks, and the base that the other apps build on."""
