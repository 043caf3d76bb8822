"""The encrypted SQLite file that holds people, attempts and the audit log, and the key file beside it."""
