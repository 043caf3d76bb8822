"""What is handed to a person: all that is held on them, and the receipt for its erasure."""

import json
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from station.capture.images import face_record, from_png, iris_record
from station.domain.listings import AttemptFilter, Excerpt
from station.domain.people import Person, StoredSample
from station.domain.settings import Settings
from station.domain.traits import Trait
from station.domain.verdict import DECISION_LABELS
from station.gallery.gallery import Gallery
from station.support import clock
from station.support.files import private_file
from station.support.language import tr


def person_writer(gallery: Gallery, person: Person, iso: bool) -> Callable[[Path], None]:
    """Reads now, inside the caller's transaction, and returns what writes the ZIP file."""
    record = person.as_json() | {
        "consent_text": gallery.store.consent_texts()[person.consent.version],
        "attempts": gallery.attempts(AttemptFilter(person=person.key), Excerpt("at")),
        "audit": gallery.store.audit.listed(Excerpt("entry"), person.key),
    }
    summary = _summary(person, record, gallery.settings)
    samples, templates = gallery.people.samples(person.key), gallery.people.templates(person.key, person.model)

    def write(target: Path) -> None:
        with private_file(target) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("summary.txt", summary.encode("utf-8-sig"))
            archive.writestr("person.json", json.dumps(record, indent=2, ensure_ascii=False))
            for number, sample in enumerate(samples, 1):
                archive.writestr(f"{sample.trait}-{number}.png", sample.crop)
                if iso:
                    archive.writestr(f"{sample.trait}-{number}.iso", _as_record(sample, person))
            for subset, template in templates.items():
                archive.writestr(f"templates/{'-'.join(subset) or 'sketch'}.bin", template)

    return write


def _as_record(sample: StoredSample, person: Person) -> bytes:
    crop, taken = from_png(sample.crop), datetime.fromisoformat(person.enrolled_at)
    return face_record(crop, taken) if sample.trait is Trait.FACE else iris_record(crop, sample.trait, taken)


def _summary(person: Person, record: Mapping[str, Any], settings: Settings) -> str:
    consent = person.consent
    facts = {
        tr("Id"): person.id,
        tr("Name"): person.name,
        tr("Kind"): person.kind.label,
        tr("Organisation or department"): person.organisation,
        tr("Host"): person.host,
        tr("Note"): person.note,
        tr("On record since"): clock.local(person.enrolled_at),
        tr("Access"): person.access,
        tr("Reason for the bar"): person.access.bar,
        tr("Pictures held"): person.summary,
    }
    lines = [
        tr("What {site} holds on you, as of {day}", site=settings.site or tr("this station"), day=clock.today()),
        "",
    ]
    lines += [f"{name}: {value}" for name, value in facts.items() if value]
    if consent.given:
        agreed = tr("On {time} you agreed to this text, until {day}:", time=clock.local(consent.at), day=consent.until)
        lines += ["", agreed, record["consent_text"]]
    lines += ["", tr("Visits on record: {count}", count=len(record["attempts"]))]
    lines += [
        f"{clock.local(one['at'])}  {one['desk']}  {DECISION_LABELS[one['decision']]}" for one in record["attempts"]
    ]
    others = tr(
        "The PNG files are the pictures. The templates are codes made from them, by which you are recognised. "
        "person.json has all of this for programs, with each change that was made to your record."
    )
    return "\n".join([*lines, "", others, ""])


@dataclass(frozen=True)
class Receipt:
    """It is shown once and not stored. `entry` is the audit log's last of this erasure.

    The folders of scheduled backups are either cleared of these people, or still owed that.
    """

    people: tuple[Person, ...]
    at: str
    account: str
    site: str
    entry: int
    backups_cleared: tuple[Path, ...] = ()
    backups_owed: tuple[Path, ...] = ()

    def __str__(self) -> str:
        lines = [tr("Receipt for an erasure at {site}", site=self.site or tr("this station")), ""]
        lines += [tr("Erased: {who}. Pictures: {summary}.", who=one.who, summary=one.summary) for one in self.people]
        done = tr(
            "The record, pictures, templates, attempts and events were erased on {time} by {account}. The audit log "
            "notes this under entry {entry}, with a random number in the place of the person.",
            time=clock.local(self.at),
            account=self.account,
            entry=self.entry,
        )
        backups = [
            tr("The same was erased from the scheduled backups in {path}.", path=path) for path in self.backups_cleared
        ]
        backups += [
            tr(
                "The scheduled backups in {path} could not be reached, and still hold the data. The station erases it "
                "there as soon as it can.",
                path=path,
            )
            for path in self.backups_owed
        ]
        backups.append(tr("Any backup that was made or copied by hand holds the data until it is deleted."))
        return "\n".join([*lines, "", done, "", *backups])
