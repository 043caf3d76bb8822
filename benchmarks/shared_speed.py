"""A shared gallery beside the same gallery in a file, with generated people and two drawn ones.

It starts a server of its own, on loopback and with fsync on. The two back ends take turns, and each figure is a median
of wall-clock times. The file is kept, and takes about 1.3 GB for 100,000 people.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from cluster import Cluster
from crowd import PASSPHRASE, fill
from PySide6.QtCore import QEventLoop, QTimer

from station.capture.preferences import Preferences
from station.desk import Desk, Engines, Entrance
from station.domain.listings import AttemptFilter, Excerpt
from station.gallery.lockouts import desk_subject
from station.gallery.postgres.address import ServerAddress
from station.gallery.postgres.store import PostgresStore
from station.gallery.postgres.upload import upload
from station.gui import launch
from station.gui.demo.script import enroll_drawn
from station.gui.window import Window
from station.support.progress import silent
from station.synthetic.people import CAST

DESK, PAGE = "Front desk", 200
ENROLLED, STRANGER = CAST[0], CAST[5]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("gallery", help="a file, which is made if it is not there")
parser.add_argument("--people", type=int, default=100_000)
parser.add_argument("--rounds", type=int, default=31)
parser.add_argument("--cold", choices=["ready", "verify", "window"], help="only time a new process, on a file or a URL")
arguments = parser.parse_args()


def timed(work, *given):
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def start_cold(images):
    """From the passphrase on. A desk is ready when it has its status, its models and every sketch."""
    with Desk.open(arguments.gallery, passphrase=PASSPHRASE, desk=DESK) as desk:
        if arguments.cold == "verify":
            assert desk.verify(ENROLLED.id, **images).matched
        else:
            desk.status()
            desk.warm_up()
            desk._models.index().enrolments()


def use_window():
    """A stall is the process's CPU time between two ticks of a 2 ms timer."""
    application, beats = launch.application("-platform", "offscreen"), []
    entrance = Entrance(arguments.gallery, DESK)
    with tempfile.TemporaryDirectory() as folder:
        window = Window(entrance, Engines(None), Preferences(Path(folder, "preferences.json")))
        (timer := QTimer(interval=2)).timeout.connect(lambda: beats.append(time.process_time()))
        timer.start()

        def settle():
            ticks, shell = len(beats), window.shell
            while len(beats) < ticks + 5 or shell.front.busy or shell.back.busy:
                application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

        def stall(work, steps):
            beats.clear()
            settle()
            for step in steps:
                step()
                settle()
            longest = max(later - earlier for earlier, later in pairwise(beats))
            print(f"{work} {1000 * longest:.0f} ms (of {beats[-1] - beats[0]:.1f} s)", end="; ")

        window.show()
        page, session = window.workspace.people, entrance.sign_in(None, PASSPHRASE)
        settle()
        bar = page.table.verticalScrollBar()
        stall("signing in", [lambda: window.enter(session)])
        stall("opening People", [lambda: window.workspace.open(page)])
        stall("scrolling", [lambda part=part: bar.setValue(bar.maximum() * part // 20) for part in range(21)])
        stall("searching", [lambda end=end: page.search.setText("person 777"[:end]) for end in range(1, 11)])
        print(page.table.rows.total, "found")
        window.close()


def show(work, on_file, on_server, more=""):
    first, second = statistics.median(on_file), statistics.median(on_server)
    print(f"| {work} | {1000 * first:,.1f} ms | {1000 * second:,.1f} ms | {second / first:.2f}× | {more} |", flush=True)


def compare(work, desks, job, rounds=arguments.rounds):
    times, trips = {desk: [] for desk in desks}, []
    connection = desks[1].gallery.store.mirror.connection
    for turn in range(rounds + 1):
        for desk in desks if turn % 2 else desks[::-1]:
            desk.gallery.lockouts.clear(desk_subject(DESK))
            # As for a visitor who has not been at this desk before.
            if isinstance(store := desk.gallery.store, PostgresStore):
                for held in store.mirror.held.values():
                    held.clear()
            before = connection.round_trips
            times[desk].append(timed(job, desk))
            trips += [connection.round_trips - before] * (desk is desks[1])
    first = f"; the first time {times[desks[1]][0]:.2f} s" * (times[desks[1]][0] > 0.5)
    show(work, *(each[1:] for each in times.values()), f"{statistics.median_low(trips)} round trips{first}")


def compare_cold(work, places):
    def run(place):
        return subprocess.check_output([sys.executable, __file__, place, "--cold", work]).split()

    runs = [[run(place) for place in places] for _ in range(3)]
    on_file, on_server = ([[float(figure) for figure in turn[side]] for turn in runs] for side in range(2))
    cpu = [statistics.median(one[1] for one in side) for side in (on_file, on_server)]
    more = f"the desk's CPU time {cpu[0]:.1f} and {cpu[1]:.1f} s"
    show(f"a new process: {work}", [one[0] for one in on_file], [one[0] for one in on_server], more)


if arguments.cold == "window":
    use_window()
    sys.exit()
if arguments.cold:
    images, began = ENROLLED.visit(9), time.process_time()
    print(
        timed(start_cold, images),
        time.process_time() - began,
    )
    sys.exit()
if not Path(arguments.gallery).exists():
    with Desk.create(arguments.gallery, passphrase=PASSPHRASE, pack="builtin") as desk:
        for person in CAST[:2]:
            enroll_drawn(desk, person)
        fill(desk, arguments.people, attempts=True)
with (
    Cluster(fsync="on", shared_buffers="128MB", max_wal_size="1GB") as cluster,
    Desk.open(arguments.gallery, passphrase=PASSPHRASE, desk=DESK) as local,
):
    address, gallery = ServerAddress(cluster.new_database()), local.gallery
    copying = timed(upload, gallery.store, gallery.keyring, address, local.session.secrets, silent)
    print(f"Copied and checked {local.count_people():,} people in {copying:.0f} s.", flush=True)
    cluster.run("CHECKPOINT")
    for name, place in {"file": arguments.gallery, "server": address.url}.items():
        print(f"The window's longest stalls, on the {name}:", flush=True)
        subprocess.run([sys.executable, __file__, place, "--cold", "window"], check=True)
    print("| work | file | server | ratio | |")
    for work in ("ready", "verify"):
        compare_cold(work, (arguments.gallery, address.url))
    with closing(Desk(replace(local.session, path=address), local.engines)) as shared:
        both, known, unknown = (local, shared), ENROLLED.visit(9), STRANGER.visit(9)
        compare("verify", both, lambda desk: desk.verify(ENROLLED.id, **known))
        compare("identify", both, lambda desk: desk.identify(**known))
        compare("identify a stranger", both, lambda desk: desk.identify(**unknown), rounds=11)
        middle = Excerpt("name", offset=arguments.people // 2, limit=PAGE)
        compare("People: a page in the middle", both, lambda desk: (desk.count_people(), desk.people(excerpt=middle)))
        top = Excerpt("id", limit=PAGE)
        compare("People: a search", both, lambda desk: (desk.count_people("777"), desk.people("777", excerpt=top)), 9)
        compare("History: the latest", both, lambda desk: (desk.count_attempts(), desk.attempts(PAGE)), 9)
        compare("History: a search", both, lambda desk: desk.attempts(PAGE, AttemptFilter("777")), 9)
