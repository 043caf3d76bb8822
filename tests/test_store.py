"""The contract of `station.gallery.store.Store`, which every back end must keep."""

from contextlib import closing
from dataclasses import replace

import pytest

from station.domain.access import Access
from station.domain.listings import ATTEMPT_FIELDS, EVERY_ATTEMPT, AttemptFilter, Excerpt, PeopleFilter
from station.domain.people import NO_CONSENT, SKETCH, Consent, Kind, Person, StoredSample
from station.domain.settings import Settings
from station.domain.site import Event, Passage
from station.domain.traits import Trait
from station.gallery.audit import AuditLog
from station.gallery.pin import Pin
from station.gallery.sign_in import create, located
from station.gallery.store import Failures

pytest_plugins = ["cluster"]
EVERY = tuple(Trait)
CONSENT = Consent("v1", "2027-01-01T10:00:00+00:00", "admin", "2099-01-01")


@pytest.fixture(params=["sqlite", "postgres"])
def opener(request, tmp_path, monkeypatch):
    """Opens one new, empty gallery as often as a test likes."""
    monkeypatch.setattr("station.gallery.keyring.stretched", lambda *_: bytes(32))
    place = tmp_path / "g.db" if request.param == "sqlite" else located(request.getfixturevalue("url"))
    session, _ = create(place, None, "a test's passphrase", Settings("builtin"), Pin("digest", ""))
    return lambda: closing(session.open_store())


@pytest.fixture
def store(opener):
    with opener() as store:
        with store.transaction():
            store.add_consent_text("v1", "I agree")
        yield store


def put(store, person_id, **fields):
    with store.transaction():
        store.people.put(person := Person(person_id, **{"consent": CONSENT, "pack": "builtin"} | fields))
    return person


def attempt(person, at="2027-01-02T10:00:00+00:00", **fields):
    own = {"at": at, "account": "admin", "kind": "verify", "source": "files", "traits": "face", "tries": 1}
    return own | {"person": person and person.key, "decision": "match", "liveness": "passed", "desk": "North"} | fields


def test_a_person_comes_back_as_they_were_put(store, opener):
    fields = {
        "name": "Zoë",
        "samples": {Trait.FACE: 2},
        "unusable": {Trait.FACE: 1},
        "exceptions": {Trait.LEFT: "Patch"},
    }
    fields |= {
        "kind": Kind.VISITOR,
        "host": "A host",
        "access": Access("", "2030", "Why"),
        "passage": Passage("in", "2027", "North"),
    }
    person = put(store, "007", **fields)
    with opener() as other:
        assert other.people.find("007") == other.people.by_key(person.key) == person
        with other.transaction():
            other.people.put(renamed := replace(person, id="7"))
    store.refresh()
    assert (store.people.find("007"), store.people.listed()) == (None, [renamed])


def test_people_are_filtered_ordered_and_paged(store):
    put(store, "a", name="Émile", consent=replace(CONSENT, until="2001-01-01"))
    put(store, "b", name="delia 100%", passage=Passage("in", "2027", "North"), consent=NO_CONSENT)
    put(store, "c", name="Zed", kind=Kind.VISITOR, access=Access(until="2020"), unusable={Trait.FACE: 1})
    put(store, "d", name="Zoe", kind=Kind.VISITOR, access=Access(until="2020", bar="Why"))
    for wanted, ids in {
        PeopleFilter("EMI"): "a",
        PeopleFilter("%"): "b",
        PeopleFilter(expired=True): "a",
        PeopleFilter(consenting=True): "cd",
        PeopleFilter(on_site=True): "b",
        PeopleFilter(needing_samples=True): "c",
        PeopleFilter(ended_before="2021"): "c",
    }.items():
        assert ("".join(one.id for one in store.people.listed(wanted)), store.people.count(wanted)) == (ids, len(ids))
    assert [one.id for one in store.people.listed(excerpt=Excerpt("name", True, offset=2, limit=5))] == ["a", "b"]


def test_a_transaction_is_all_or_nothing_and_may_be_nested(store, opener):
    before = store.changes, store.keyring()
    with pytest.raises(ZeroDivisionError), store.transaction():
        put(store, "lost")
        store.pin("name", "lost")
        store.set_keyring(replace(store.keyring(), erased=[5]))
        assert (store.people.count(), store.keyring().erased) == (1, [5])
        _ = 1 / 0
    assert (store.people.count(), store.pinned("name"), store.keyring()) == (0, None, before[1])
    seen = store.changes
    with opener() as other, other.transaction():
        other.set_settings(Settings("builtin", fmr=1e-6))
        other.set_keyring(replace(other.keyring(), erased=[6]))
    store.refresh()
    assert (store.changes != seen, store.settings().fmr, store.keyring().erased) == (True, 1e-6, [6])


def test_templates_belong_to_their_model_and_changes_follow_a_cursor(store):
    people = store.people
    one, two = (put(store, name, samples=dict.fromkeys(Trait, 1)) for name in ("one", "two"))
    put(store, "registered")
    samples = [StoredSample(trait, b"origin", trait.encode(), b"circles", b"mask", True) for trait in reversed(Trait)]
    with store.transaction():
        people.set_samples(one.key, samples)
        people.set_templates(one.key, "new", {EVERY: b"template", SKETCH: b"one"})
        cursor = people.revision
        people.set_templates(two.key, "old", {SKETCH: b"two"})
    assert (people.samples(one.key), people.templates(one.key, "old")) == (samples, {})
    assert people.templates(one.key, "new") == {EVERY: b"template", SKETCH: b"one"}
    assert (people.outdated("new"), people.enrolments("new")) == ([two.key], {EVERY: 1})
    assert list(people.sketches(0, people.revision, "new")) == [(EVERY, [one.key], b"one")]
    assert people.changed_since(cursor) == [two.key]
    cursor = people.revision
    with store.erasing():
        people.erase(two.key)
    assert (people.revision > cursor, people.changed_since(cursor)) == (True, [two.key])


def test_whoever_another_model_encoded_is_found_by_any_program(store, opener):
    one, two = (put(store, name, samples={Trait.FACE: 1}) for name in ("one", "two"))
    for person, model, outdated in ((one, "new", [two]), (two, "new", []), (one, "old", [one]), (one, "new", [])):
        with store.transaction():
            store.people.count()
            store.people.set_templates(person.key, model, {SKETCH: b"sketch"})
        with opener() as other:
            assert other.people.outdated("new") == [each.key for each in outdated]
    three = put(store, "three", samples={Trait.FACE: 1})
    assert store.people.outdated("new") == [three.key]


def test_erasure_takes_all_that_is_about_a_person(store):
    person, log = put(store, "gone", samples={Trait.FACE: 1}), AuditLog(store)
    with store.transaction():
        store.people.set_samples(person.key, [StoredSample(Trait.FACE, b"origin", b"crop")])
        store.attempts.add(attempt(person))
        store.attempts.set_failures(person.key, Failures(2, "2027"))
        store.events.add(
            Event(log.add("admin", "bar", person.key, note="Why"), "2027", "bar", "admin", "North"), person.key
        )
    assert (
        store.events.since(0, 9)[0].person,
        store.audit.count("WHY"),
        store.attempts.failures(person.key).count,
    ) == ("gone", 1, 2)
    with store.erasing():
        store.people.erase(person.key, b"digest")
    assert (store.people.erased(), store.people.was_erased(b"digest"), store.people.was_erased(b"other")) == (
        {person.key},
        True,
        False,
    )
    assert [store.people.samples(person.key), store.attempts.of_person(person.key), store.events.since(0, 9)] == [
        []
    ] * 3
    (entry,) = store.audit.listed(Excerpt("entry"), person.key)
    assert (store.attempts.failures(person.key), entry["person"], entry["note"]) == (None, "(erased)", None)


def test_attempts_and_events_are_listed_and_dropped_by_age(store):
    person = put(store, "007", name="Zoë")
    with store.transaction():
        store.attempts.add(attempt(None, "2026-01-02T10:00:00+00:00", decision="refused", reason_codes=["no_face"]))
        store.attempts.add(attempt(person, decision="barred", distance=0.2, needed_fmr=1e-6, model="new"))
        for number, at in ((5, "2026"), (7, "2027-02")):
            store.events.add(Event(number, at, "verify", "admin", "North", admitted=True), None)
    listed = store.attempts.listed(EVERY_ATTEMPT, Excerpt("at", True))
    assert [(tuple(one), one["name"], one["reason_codes"]) for one in listed] == [
        (ATTEMPT_FIELDS, "Zoë", []),
        (ATTEMPT_FIELDS, None, ["no_face"]),
    ]
    assert (store.attempts.count(AttemptFilter("zoe")), store.attempts.scored("new")) == (1, [(0.2, 1e-6, 1)])
    assert ([one.number for one in store.events.since(5, 9)], store.events.latest()) == ([7], 7)
    with store.transaction():
        assert store.attempts.any_before("2027")
        store.attempts.remove_before("2027")
        store.events.remove_before("2027")
    assert (store.attempts.any_before("2027"), store.attempts.count(EVERY_ATTEMPT), len(store.events.since(0, 9))) == (
        False,
        1,
        1,
    )
    store.check()
