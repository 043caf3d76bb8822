"""The gallery: the rules of its keys, logs and backups, above a store that only keeps what it is given."""
