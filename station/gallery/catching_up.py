"""Redoing what the key file knows of and the gallery does not, as when an older copy was put back."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from station.domain.access import Access
from station.domain.people import Person
from station.support.language import tr

if TYPE_CHECKING:
    from station.gallery.gallery import Gallery


def catch_up(gallery: Gallery) -> None:
    if pending := set(gallery.keyring.erased) - gallery.people.erased():
        gallery.erase(sorted(pending), "listed as erased in the key file")
    gallery.people.expect({*gallery.keyring.consents, *gallery.keyring.access})
    if not (_overlong_consents(gallery) or _wider_access(gallery) or _changed_settings(gallery)):
        return
    with gallery.transaction():
        for person, until in _overlong_consents(gallery):
            gallery.people.put(replace(person, consent=replace(person.consent, until=until, fixed=True)))
            gallery.record("consent", person.key, f"until {until}, as in the key file")
        for person, access in _wider_access(gallery):
            gallery.people.put(replace(person, access=access))
            gallery.record("change access", person.key, f"{access}, as in the key file")
        for name, value in _changed_settings(gallery).items():
            gallery.store.set_settings(replace(gallery.settings, **{name: value}))
            gallery.record("change setting", detail=f"{name} = {value}, as in the key file")


def _overlong_consents(gallery: Gallery) -> list[tuple[Person, str]]:
    listed = ((gallery.people.by_key(key), until) for key, until in gallery.keyring.consents.items())
    return [(person, until) for person, until in listed if person and person.consent.until > until]


def _wider_access(gallery: Gallery) -> list[tuple[Person, Access]]:
    found = []
    for key, (start, until, barred) in gallery.keyring.access.items():
        if person := gallery.people.by_key(key):
            bar = person.access.bar or (tr("Barred since the backup that was restored.") if barred else "")
            if not person.access.within(latest := Access(start, until, bar)):
                found.append((person, latest))
    return found


def _changed_settings(gallery: Gallery) -> dict[str, Any]:
    held = gallery.settings.strictness
    return {name: value for name, value in gallery.keyring.settings.items() if value != held[name]}
