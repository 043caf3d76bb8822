"""Desks that work on one shared gallery at once, each in a process of its own, and a server that is killed meanwhile.

`tests/test_shared_work.py` runs these small, and `benchmarks/shared_stress.py` in full.
"""

import multiprocessing
import random
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from itertools import count

from station.desk import Desk
from station.domain.listings import AttemptFilter, Excerpt
from station.domain.people import Consent, Person, StoredSample
from station.domain.sharing import SERVER_AWAY
from station.domain.traits import Trait
from station.errors import GalleryError, StationError
from station.gallery import lockouts
from station.gallery.gallery import Gallery
from station.gallery.lockouts import ALLOWED_FAILURES
from station.gallery.postgres import connection
from station.support import clock
from station.synthetic.people import CAST

PATIENCE_SECONDS = 600
NAME, ID = "Quillfeather", "badge-7731-"


def outcome(job, *arguments, **options):
    try:
        return str(getattr(job(*arguments, **options), "decision", "done"))
    except StationError as error:
        return str(error.code)


def work_at_desk(session, number, desks, together, results):
    """Every desk does the same at the same moment. Only the first bars and erases, while the others visit."""
    connection.CONNECT_SECONDS = lockouts.FIRST_WAIT_SECONDS = PATIENCE_SECONDS
    told = []
    try:
        with Desk(replace(session, desk=f"Desk {number}")) as desk:

            def step(name, job, *arguments, **options):
                together.wait(PATIENCE_SECONDS)
                told.append((name, outcome(job, *arguments, **options)))

            def eye(person, shot):
                return desk.capture(Trait.LEFT, person.photograph(Trait.LEFT, shot))

            for place, person in enumerate(CAST[:3]):
                step("enroll", desk.enroll, f"{place} at {number}", consent=True, left=[eye(person, number)])
            together.wait(PATIENCE_SECONDS)
            (tried, barred, erased), (_, second, third) = desk.people(), [eye(one, 9) for one in CAST[:3]]
            for _ in range(-(-(ALLOWED_FAILURES + 2) // desks)):
                step("impostor", desk.verify, tried.id, left=second)
            step("before", desk.identify, left=second)
            step("before", desk.identify, left=third)
            step("bar", desk.records.bar, barred.id, f"At desk {number}")
            step("barred", desk.verify, barred.id, left=second)
            step("race", *((desk.erase, erased.id) if number == 0 else (lambda: desk.identify(left=third),)))
            step("erased", desk.identify, left=third)
            step("erased", desk.verify, erased.id, left=third)
    except BaseException:
        together.abort()
        raise
    finally:
        results.put(told)


def work_at_once(desk, desks):
    """In an empty gallery. Returns how often each step had each outcome."""
    context = multiprocessing.get_context("spawn")
    together, results = context.Barrier(desks), context.Queue()
    workers = [
        context.Process(target=work_at_desk, args=(desk.session, number, desks, together, results))
        for number in range(desks)
    ]
    for worker in workers:
        worker.start()
    told = Counter(one for _ in workers for one in results.get(timeout=PATIENCE_SECONDS))
    for worker in workers:
        worker.join()
    tries = desks * -(-(ALLOWED_FAILURES + 2) // desks)
    assert {key: times for key, times in told.items() if key[0] != "race"} == {
        ("enroll", "done"): 3,
        ("enroll", "duplicate"): 3 * (desks - 1),
        ("impostor", "no match"): ALLOWED_FAILURES,
        ("impostor", "locked_out"): tries - ALLOWED_FAILURES,
        ("before", "match"): 2 * desks,
        ("bar", "done"): desks,
        ("barred", "barred"): desks,
        ("erased", "no match"): desks,
        ("erased", "unknown_id"): desks,
    }, told
    assert [person.id[0] for person in desk.people()] == ["0", "1"]
    assert {attempt["desk"] for attempt in desk.attempts(10**6)} == {f"Desk {number}" for number in range(desks)}
    assert desk.admin.check_audit() == desk.admin.count_audit()
    return told


def write_until(stop, session, number, confirmed):
    """Enrolments of token people, attempts, bars and erasures. One gallery object lives through every kill."""
    gallery = None
    for turn in count():
        if stop.is_set():
            break
        person_id, consent = f"{ID}{number}-{turn}", Consent(version="", at=clock.stamp(), by="admin", until="2099")
        try:
            gallery = gallery or Gallery(session)
            with gallery.transaction():
                gallery.people.put(person := Person(person_id, consent, NAME, samples={Trait.FACE: 1}))
                gallery.people.set_samples(person.key, [StoredSample(Trait.FACE, b"origin", ID.encode() * 900)])
                gallery.people.set_templates(person.key, "token", {(Trait.FACE,): person_id.encode()})
                gallery.record("enroll", person.key, note=NAME)
            confirmed[person_id] = "enrolled"
            gallery.log_attempt("verify", person, "no match", {})
            confirmed[person_id] = "tried"
            with gallery.transaction():
                gallery.set_access(gallery.person(person_id), replace(person.access, bar=NAME))
                gallery.record("bar", person.key)
            confirmed[person_id] = "barred"
            if turn % 3 == 0:
                confirmed[person_id] = "being erased"
                gallery.erase([person.key])
                confirmed[person_id] = "erased"
        except GalleryError as error:
            if error.code != SERVER_AWAY:
                confirmed[person_id] = f"failed: {error}"
            stop.wait(0.02)
    if gallery:
        gallery.close()


def kill_repeatedly(cluster, session, kills, writers=3):
    """Returns how many people had each last confirmed state."""
    stop, confirmed, chance = threading.Event(), {}, random.Random(1)
    threads = [threading.Thread(target=write_until, args=(stop, session, one, confirmed)) for one in range(writers)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(kills):
            wanted, deadline = len(confirmed) + chance.randint(2, 8), time.monotonic() + PATIENCE_SECONDS
            while len(confirmed) < wanted:
                assert time.monotonic() < deadline and all(thread.is_alive() for thread in threads)
                time.sleep(0.002)
            cluster.kill()
            cluster.start()
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    with closing(Gallery(session)) as gallery:
        check_kept(gallery, confirmed)
    assert not [
        text
        for text in (
            NAME,
            ID,
        )
        if any(text.encode() in one for one in cluster.files())
    ]
    return Counter(confirmed.values())


def check_kept(gallery, confirmed):
    """Whatever was confirmed is there, and whatever else is there is whole."""
    gallery.store.check()
    people = {person.id: person for person in gallery.people.listed()}
    for person_id, state in confirmed.items():
        assert state in ("enrolled", "tried", "barred", "being erased", "erased")
        assert state == "being erased" or (person_id in people) == (state != "erased"), (person_id, state)
    for person_id, person in people.items():
        actions = [entry["action"] for entry in gallery.store.audit.listed(Excerpt("entry"), person.key)]
        assert actions == ["enroll", "verify", "bar"][: len(actions)]
        assert len(actions) >= {"tried": 2, "barred": 3, "being erased": 3}.get(confirmed.get(person_id), 1)
        assert gallery.store.attempts.count(AttemptFilter(person=person.key)) == ("verify" in actions)
        assert bool(person.access.bar) == ("bar" in actions) == (person.key in gallery.keyring.access)
        assert gallery.people.templates(person.key, "token") == {(Trait.FACE,): person_id.encode()}
        assert len(gallery.people.samples(person.key)) == 1
    assert set(gallery.keyring.erased) == gallery.people.erased()
    assert gallery.audit.check(gallery.session.secrets.audit) == gallery.store.audit.count()
