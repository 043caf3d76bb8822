"""The SQLite file that holds people, crops, templates and attempts."""
