"""The store in one encrypted SQLite file, with its key file beside it."""
