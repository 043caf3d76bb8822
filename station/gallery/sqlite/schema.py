"""The gallery's format. A released migration is never edited: a change of format is a new one below it."""

from sqlite_utils import Database, Migrations

FORMAT_VERSION = 2

migrations = Migrations("gallery")


@migrations()
def format_1(db: Database) -> None:
    for statement in (
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE consent_texts (version TEXT PRIMARY KEY, text TEXT NOT NULL)",
        """CREATE TABLE people (
            key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, enrolled_at TEXT NOT NULL,
            traits TEXT NOT NULL, samples TEXT NOT NULL, exceptions TEXT NOT NULL,
            consent_version TEXT NOT NULL REFERENCES consent_texts, consent_at TEXT NOT NULL,
            consent_by TEXT NOT NULL, consent_until TEXT NOT NULL, model TEXT NOT NULL, revision INTEGER NOT NULL,
            folded_id TEXT NOT NULL, folded_name TEXT NOT NULL, secret BLOB NOT NULL)""",
        "CREATE INDEX people_by_name ON people (folded_name)",
        "CREATE INDEX people_by_model ON people (model, traits)",
        "CREATE INDEX people_by_revision ON people (revision)",
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people, trait TEXT NOT NULL,
            origin BLOB NOT NULL, circles BLOB NOT NULL, mask BLOB NOT NULL, crop BLOB NOT NULL)""",
        "CREATE INDEX samples_of_person ON samples (person)",
        """CREATE TABLE templates (
            traits TEXT NOT NULL, person INTEGER NOT NULL REFERENCES people, data BLOB NOT NULL,
            PRIMARY KEY (traits, person)) WITHOUT ROWID""",
        "CREATE INDEX templates_of_person ON templates (person)",
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY, at TEXT NOT NULL, account TEXT NOT NULL, kind TEXT NOT NULL, source TEXT NOT NULL,
            person INTEGER REFERENCES people, traits TEXT NOT NULL, decision TEXT NOT NULL, tries INTEGER NOT NULL,
            distance REAL, threshold REAL, face_distance REAL, eyes_distance REAL, needed_fmr REAL, reason TEXT,
            model TEXT)""",
        "CREATE INDEX attempts_of_person ON attempts (person)",
        "CREATE INDEX attempts_by_time ON attempts (at)",
        "CREATE TABLE waits (person INTEGER PRIMARY KEY, failures INTEGER NOT NULL, until TEXT NOT NULL)",
        "CREATE TABLE erased (person INTEGER PRIMARY KEY)",
        """CREATE TABLE audit (
            id INTEGER PRIMARY KEY, at TEXT NOT NULL, account TEXT NOT NULL, action TEXT NOT NULL, person INTEGER,
            detail TEXT NOT NULL, note_hash TEXT, mac BLOB NOT NULL)""",
        "CREATE INDEX audit_of_person ON audit (person)",
        """CREATE TABLE notes (
            entry INTEGER PRIMARY KEY REFERENCES audit, person INTEGER, salt BLOB NOT NULL, text TEXT NOT NULL)""",
        "CREATE TABLE audit_key (key BLOB NOT NULL)",
        "PRAGMA user_version = 1",
    ):
        db.execute(statement)


@migrations()
def format_2(db: Database) -> None:
    for statement in (
        "CREATE TABLE pins (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "ALTER TABLE samples ADD COLUMN added INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE people ADD COLUMN unusable TEXT NOT NULL DEFAULT '{}'",
        "CREATE INDEX people_needing_samples ON people (unusable) WHERE unusable != '{}'",
        "ALTER TABLE people ADD COLUMN consent_fixed INTEGER NOT NULL DEFAULT 0",
        # A consent of another length than the usual one had its date set by somebody. Times are UTC, and dates local.
        """UPDATE people SET consent_fixed = 1 WHERE 1 < abs(julianday(consent_until) - julianday(date(consent_at))
            - (SELECT value FROM settings WHERE name = 'consent_days'))""",
        # From the end of a wait to the time of the last failure.
        "ALTER TABLE waits RENAME COLUMN until TO at",
        """UPDATE waits SET at = strftime('%Y-%m-%dT%H:%M:%S+00:00', iif(at = '', 'now', at),
            -iif(at = '', 0, min(3600, 30 << min(failures - 5, 7))) || ' seconds')""",
        "ALTER TABLE attempts ADD COLUMN reason_codes TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE erased ADD COLUMN revision INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX erased_by_revision ON erased (revision)",
        "ALTER TABLE erased ADD COLUMN id_digest BLOB",
        "CREATE INDEX erased_by_id ON erased (id_digest)",
        "INSERT INTO consent_texts VALUES ('', '')",
        "ALTER TABLE people ADD COLUMN kind TEXT NOT NULL DEFAULT 'staff'",
        *(
            f"ALTER TABLE people ADD COLUMN {column} TEXT NOT NULL DEFAULT ''"
            for column in (
                *("organisation", "host", "note", "access_start", "access_until", "access_bar"),
                *("passage_direction", "passage_at", "passage_desk"),
            )
        ),
        """UPDATE people SET folded_id = searchable(id), folded_name = searchable(name)
            WHERE id || name GLOB '*[^ -~]*'""",
        "CREATE INDEX people_by_consent ON people (consent_until)",
        "CREATE INDEX people_on_site ON people (folded_name) WHERE passage_direction = 'in'",
        "CREATE INDEX visitors_by_end ON people (access_until) WHERE kind != 'staff'",
        "ALTER TABLE attempts ADD COLUMN liveness TEXT NOT NULL DEFAULT 'not checked'",
        "ALTER TABLE attempts ADD COLUMN desk TEXT NOT NULL DEFAULT 'Front desk'",
        """CREATE TABLE events (
            number INTEGER PRIMARY KEY, at TEXT NOT NULL, kind TEXT NOT NULL, account TEXT NOT NULL, desk TEXT NOT NULL,
            person INTEGER, decision TEXT, liveness TEXT, direction TEXT, admitted INTEGER NOT NULL)""",
        "CREATE INDEX events_of_person ON events (person)",
        "PRAGMA user_version = 2",
    ):
        db.execute(statement)
