"""Forks a worker that changes a gallery without end, kills it at a random moment, and checks what is left.

The worker says what it is about to do, and then that it is done. This is a script because a process that has run
Qt or several torch threads must not fork.
"""

import hashlib
import json
import os
import random
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import cv2
from helpers import PASSPHRASE

from station.desk import Desk
from station.domain.people import SKETCH
from station.domain.traits import Trait, subsets
from station.gallery import backup, keyring
from station.gallery import sign_in as store
from station.synthetic.people import CAST

KINDS = ("enroll", "erase", "re-encode", "restore", "passphrase", "account", "back up")
cv2.setNumThreads(0)
gallery, rounds = Path(sys.argv[1]), int(sys.argv[2])
saved = gallery.with_name("backup.db")
with Desk.open(gallery, passphrase=PASSPHRASE) as first:
    session, engines = first.session, first.engines
    first.erase(*(person.id for person in first.people()))
    samples = {trait.value: [first.capture(trait, CAST[0].photograph(trait, 1))] for trait in (Trait.FACE, Trait.LEFT)}
    for name in ("kept-1", "kept-2", "gone"):
        first.enroll(name, name="as backed up", consent=True, allow_duplicate="The same samples", **samples)
    first.admin.back_up(saved)
    first.erase("gone")
    matcher = first.engine.matcher
# Stretching the passphrase would take most of each round, and writes nothing.
keyring.stretched = lambda passphrase, salt: hashlib.sha256(passphrase.encode() + salt).digest()
with Desk(session) as first:
    first.change_passphrase(PASSPHRASE)
    first.admin.add_account("changer", f"{PASSPHRASE} 0")
    session = first.session


def entries(desk, action):
    return desk.gallery.store.db.value("SELECT count(*) FROM audit WHERE action = ?", action)


def work(kind, tag, say):
    for number in range(10**6):
        if kind == "rebuild":
            say("begin", kind, "")
            gallery.unlink()
            backup.restore(gallery, saved, None, PASSPHRASE)
            say("done", kind, "")
            continue
        with Desk(session, engines) as desk:
            extras = [person.id for person in desk.people("extra")]
            step = "enroll" if kind == "erase" and not extras else "erase" if len(extras) > 5 else kind
            person = {"enroll": f"extra-{tag}-{number}", "erase": extras and extras[0]}.get(step, "")
            if step == "restore":
                with desk.gallery.transaction():
                    for one in ("kept-1", "kept-2"):
                        desk.rename(one, "edited")
            say("begin", step, person)
            if step == "enroll":
                desk.enroll(person, consent=True, allow_duplicate="The same samples", **samples)
            elif step == "erase":
                desk.erase(person)
            elif step == "passphrase":
                desk.admin.reset_passphrase("changer", f"{PASSPHRASE} {1 + entries(desk, 'reset passphrase')}")
            elif step == "account" and len(desk.admin.accounts()) > 2:
                desk.admin.remove_account("second")
            elif step == "account":
                desk.admin.add_account("second", PASSPHRASE, "administrator")
            elif step == "back up":
                desk.admin.back_up(gallery.with_name(f"copy-{tag}-{number}.db"))
            elif step == "re-encode":
                matcher.digest = f"model {tag} {number}"
                desk.refresh()
            else:
                desk.admin.restore(saved)
            say("done", step, person)


def killed(kind, tag, delay):
    reading, writing = os.pipe()
    if not (worker := os.fork()):
        try:
            work(kind, tag, lambda *words: os.write(writing, json.dumps(words).encode() + b"\n"))
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        lines = [pipe.readline()]
        time.sleep(delay)
        os.kill(worker, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]) == -signal.SIGKILL
        return [json.loads(line) for line in lines + pipe.readlines()]


def check_keys(desk):
    """Whatever took effect in the key file has its audit entry, and the other way round."""
    store.sign_in(gallery, "changer", f"{PASSPHRASE} {entries(desk, 'reset passphrase')}")
    added = desk.gallery.store.db.value(
        "SELECT count(*) FROM audit WHERE action = 'add account' AND detail LIKE 'second%'"
    )
    assert len(desk.admin.accounts()) == 2 + added - entries(desk, "remove account")
    # Only the one erased after the backup is ever erased on the key file's word alone.
    assert desk.gallery.store.db.value("SELECT count(*) FROM audit WHERE detail LIKE '%in the key file'") <= 1
    for copy in gallery.parent.glob("copy-*.db"):
        Desk.open(copy, passphrase=PASSPHRASE).close()
    for left in gallery.parent.glob("copy-*"):
        left.unlink()


def check(expected, said):
    """`expected` is who was there before. Returns who is there now."""
    for _, step, person in (words for words in said if words[0] == "done"):
        expected = {"enroll": expected | {person}, "erase": expected - {person}}.get(step, expected)
    state, step, unsure = said[-1]
    if step == "rebuild":
        backup.restore(gallery, saved, None, PASSPHRASE)
    with Desk(store.sign_in(gallery, None, PASSPHRASE), engines) as desk:
        desk.gallery.store.db.check()
        desk.admin.check_audit()
        people = {person.id: person for person in desk.people()}
        assert people.keys() ^ expected <= ({unsure} if state == "begin" else set()), (people.keys(), expected, said)
        check_keys(desk)
        assert people["kept-1"].name == people["kept-2"].name
        for person in people.values():
            assert (
                [one.trait for one in desk.gallery.people.samples(person.key)] == list(samples) == list(person.traits)
            )
            assert desk.gallery.people.templates(person.key, person.model).keys() == {SKETCH, *subsets(person.traits)}
    return set(people)


chance, tally, confirmed, journals, present = random.Random(4), Counter(), 0, 0, {"kept-1", "kept-2"}
while (count := tally.total()) < rounds:
    # Rebuilding comes first, while the backup still holds everybody.
    kind = "rebuild" if count < rounds // 10 else chance.choice(KINDS)
    if kind == "erase":
        # On a busy machine, no enrolment may have ended before its kill.
        with Desk(session, engines) as desk:
            present.add(desk.enroll(f"extra-{count}-{confirmed}", consent=True, allow_duplicate="Same", **samples).id)
    said = killed(kind, f"{count}-{confirmed}", chance.uniform(0, 0.12))
    journals += gallery.with_name(gallery.name + "-journal").exists()
    present = check(present, said)
    confirmed += sum(words[0] == "done" for words in said)
    if said[-1][0] == "begin":
        tally[said[-1][1]] += 1
print(json.dumps({"killed in": tally, "confirmed": confirmed, "journals left": journals}))
