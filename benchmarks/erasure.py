"""Erasing one person, counting ended consents and opening People, in gallery files of two sizes.

The people are token rows: whole records with random keys, ids and names, but with neither samples nor templates, of
which these three jobs read none. One consent in a hundred has ended. Each figure is the median CPU time.
"""

import argparse
import statistics
import time
from pathlib import Path

from crowd import PASSPHRASE

from station.desk import Desk
from station.domain.listings import Excerpt
from station.domain.people import Person
from station.domain.traits import Trait

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="where the galleries are made, and kept")
parser.add_argument("--people", type=int, nargs="+", default=[100_000, 1_000_000])
parser.add_argument("--erasures", type=int, default=3)
arguments = parser.parse_args()

OWN = {
    "key": "abs(random() / 2)",
    **dict.fromkeys(("id", "folded_id"), "printf('b%07d', n * 7919 % 9999991)"),
    **dict.fromkeys(("name", "folded_name"), "printf('generated person %d', n * 104729 % 999999937)"),
    "consent_until": "iif(n % 100, consent_until, '2020-01-01')",
    "revision": "n",
    "secret": "randomblob(32)",
}


def build(path, people):
    with Desk.create(path, passphrase=PASSPHRASE, pack="builtin") as desk:
        db = desk.gallery.store.db
        db.run("PRAGMA cache_size = -2000000")
        with desk.gallery.transaction():
            first = Person("first", desk.take_consent(), samples=dict.fromkeys(Trait, 3), model="0" * 16)
            desk.gallery.people.put(first)
            values = ", ".join(
                OWN.get(name, name) for (name,) in db.run("SELECT name FROM pragma_table_info('people')")
            )
            numbers = "WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)"
            db.run(f"{numbers} INSERT INTO people SELECT {values} FROM people, numbers", people - 1)


def cpu_time(job, desk):
    start = time.process_time()
    job(desk)
    return time.process_time() - start


JOBS = {
    "counting ended consents": (lambda desk: desk.count_people(expired=True), 9),
    "opening People": (lambda desk: (desk.count_people(), desk.people(excerpt=Excerpt("id", limit=200))), 9),
    "erasing": (lambda desk: desk.erase(desk.people(excerpt=Excerpt("key", limit=1))[0].id), arguments.erasures),
}
for people in arguments.people:
    if not (path := arguments.folder / f"tokens-{people}.db").exists():
        build(path, people)
    with Desk.open(path, passphrase=PASSPHRASE) as desk:
        for name, (job, rounds) in JOBS.items():
            times = [1000 * cpu_time(job, desk) for _ in range(rounds)]
            print(f"{people:,}: {name} {statistics.median(times):,.1f} ms (the first time {times[0]:,.1f})", flush=True)
