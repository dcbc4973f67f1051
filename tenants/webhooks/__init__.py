"""Webhooks to the Standard Webhooks specification, fed from the audit log."""
