"""The staff's pages for the audit trail and for privacy requests."""
