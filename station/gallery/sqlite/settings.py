"""The settings of a gallery file, its consent texts and its pins."""

import json
from dataclasses import asdict

from station.domain.settings import Settings
from station.gallery.sqlite.database import Database


class SettingTables:
    def __init__(self, db: Database) -> None:
        self.db = db

    def settings(self) -> Settings:
        return Settings(**{name: json.loads(value) for name, value in self.db.run("SELECT name, value FROM settings")})

    def set_settings(self, settings: Settings) -> None:
        for name, value in asdict(settings).items():
            self.db.run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
        self.add_consent_text(settings.consent_version, settings.consent_text)

    def consent_texts(self) -> dict[str, str]:
        return dict(self.db.run("SELECT version, text FROM consent_texts"))

    def add_consent_text(self, version: str, text: str) -> None:
        self.db.run("INSERT OR IGNORE INTO consent_texts VALUES (?, ?)", version, text)

    def pinned(self, name: str) -> str | None:
        return self.db.value("SELECT value FROM pins WHERE name = ?", name)

    def pin(self, name: str, value: str) -> None:
        self.db.run("REPLACE INTO pins VALUES (?, ?)", name, value)
