"""Partners, contracts and the audit trail."""
