"""The gallery's format. A released migration is never edited: a change of format is a new one below it."""

from sqlite_utils import Database, Migrations

APPLICATION_ID = 0x5354_4E47
FORMAT_VERSION = 1

migrations = Migrations("gallery")


@migrations()
def format_1(db: Database) -> None:
    for statement in (
        "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE people (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, enrolled_at TEXT NOT NULL,
            consent_at TEXT NOT NULL, consent_text TEXT NOT NULL)""",
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY, person TEXT NOT NULL REFERENCES people(id) ON DELETE CASCADE,
            trait TEXT NOT NULL, added_at TEXT NOT NULL, circles TEXT, mask BLOB, crop BLOB NOT NULL)""",
        "CREATE INDEX samples_of_person ON samples (person, trait)",
        """CREATE TABLE templates (
            person TEXT NOT NULL REFERENCES people(id) ON DELETE CASCADE,
            traits TEXT NOT NULL, model TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (person, traits))""",
        "CREATE INDEX templates_of_model ON templates (model, person, traits)",
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, source TEXT NOT NULL,
            person TEXT REFERENCES people(id) ON DELETE CASCADE, traits TEXT NOT NULL, decision TEXT NOT NULL,
            distance REAL, threshold REAL, face_distance REAL, eyes_distance REAL, reason TEXT, model TEXT NOT NULL)""",
        "CREATE INDEX attempts_of_person ON attempts (person)",
        f"PRAGMA application_id = {APPLICATION_ID}",
        "PRAGMA user_version = 1",
    ):
        db.execute(statement)
