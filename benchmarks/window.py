"""The window's start, preview, stalls, verdict time and memory, on drawn people. Run it under Xvfb, on Linux."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from crowd import PASSPHRASE, fill
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from station.capture.cameras import DRAWN, VIDEO, CameraChoice, Pace, open_camera
from station.capture.preferences import Preferences
from station.desk import Desk, Entrance
from station.domain.traits import Trait
from station.gui import launch
from station.gui.demo.script import enroll_drawn
from station.gui.pages.enroll import REVIEW
from station.gui.window import Window
from station.pipeline.session import CaptureSession
from station.synthetic.people import CAST
from station.synthetic.visitors import Visitor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--pack", default="builtin")
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--visits", type=int, default=1000)
parser.add_argument("--challenges", type=int, default=10)
parser.add_argument("--only-challenges", action="store_true", help="and hands-free; nothing else")
parser.add_argument("--rows", type=int, default=100_000, help="people, and attempts, for the lists")
arguments = parser.parse_args()
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# The command itself, which says when its window is first painted and when it is ready.
START = """
import time
from station.gui.window import Window
prepare = Window._prepare
def watched(window):
    print(time.time())
    window.ready.connect(lambda: (print(time.time()), window.close()))
    prepare(window)
Window._prepare = watched
from station.cli import main
main()
"""
scene = {"person": CAST[0], "eye": Trait.LEFT, "turn": None}


def say(label, figure):
    print(f"{label:58}{figure}", flush=True)


def until(condition, seconds=600):
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def pause(seconds):
    until(lambda: False, seconds)


def settle():
    until(lambda: not window.shell.front.busy)
    pause(0.05)


@contextmanager
def stalls(label):
    """The longest time between two ticks of a 2 ms timer on the GUI thread."""
    beats.clear()
    pause(0.01)
    yield
    pause(0.05)
    say(f"longest stall, {label}", f"{1000 * np.diff(beats).max():.0f} ms")


def as_720p(image):
    return cv2.copyMakeBorder(cv2.resize(image, (960, 720)), 0, 0, 160, 160, cv2.BORDER_REPLICATE)


@cache
def photograph(person, trait):
    if person is None:
        return np.full((720, 1280, 3), 120, np.uint8)
    image = person.photograph(trait, 9)
    return as_720p(image) if trait is Trait.FACE else image


class Simulated:
    """30 frames a second: 720p for the face, and 640×480 for an eye. The "turning" face follows the prompts."""

    def __init__(self, place):
        self.place, self.pace, self.random = place, Pace(30), np.random.default_rng()
        self.visitor = Visitor.drawn(CAST[0].number)

    def read(self):
        self.pace.wait()
        if self.place == "turning" and scene["person"]:
            self.visitor.notice(scene["turn"], now := time.monotonic())
            return as_720p(self.visitor.picture(now))
        frame = photograph(scene["person"], Trait.FACE if self.place == "face" else scene["eye"]).copy()
        frame[0, :64] = self.random.integers(0, 256, frame[0, :64].shape)
        return frame

    def close(self):
        pass


def visit(claimed, person):
    """The seconds from the arrival of the last frame that was used until the verdict is painted."""
    page, scene["person"] = pages.verify, person
    page.claim.setText(claimed.id)
    page.verify()
    until(lambda: page.banner.tone)
    page.banner.repaint()
    assert (page.banner.text == "Match") == (claimed is person), page.detail.text()
    return time.monotonic() - last_used[0]


def measure_challenges():
    """With the visitor's window open, so that two previews are painted."""
    page, views = pages.verify, (pages.verify.live, window.visitor_window.live)
    rig.choose("face", CameraChoice(DRAWN, "turning", "turning"))
    page.runner.guided.connect(lambda guidance: scene.update(turn=guidance.turn))
    rig.on_ask.append(lambda _: scene.update(turn=None))
    pages.open(page)
    page.strip.visitor_window.setChecked(True)
    rates, costs, passed = [], [], 0
    for _ in range(1 + arguments.challenges):
        scene["person"] = CAST[0]
        pause(1)
        page.claim.setText(CAST[0].id)
        page.verify()
        until(lambda: page.live.turn or page.banner.tone)
        begun, before = time.monotonic(), np.array([view.frames_shown for view in views])
        used = np.array([time.thread_time(), time.process_time()])
        until(lambda: not page.live.turn)
        costs.append(([time.thread_time(), time.process_time()] - used) / (page.live.frames_shown - before[0]))
        rates.append(([view.frames_shown for view in views] - before).min() / (time.monotonic() - begun))
        until(lambda: page.banner.tone)
        passed += page.banner.tone == "good"
    # The first one also draws each pose of the head.
    say("both previews during a challenge, median and worst", f"{np.median(rates[1:]):.1f}, {min(rates[1:]):.1f} fps")
    say(
        "  CPU for each frame shown: GUI thread, whole process",
        "{:.1f}, {:.1f} ms".format(*1000 * np.median(costs[1:], axis=0)),
    )
    say("  live matches", f"{passed} of {len(rates)}")
    page.strip.visitor_window.setChecked(False)
    scene["person"] = None
    for hands_free in (False, True):
        page.strip.hands_free.setChecked(hands_free)
        pause(1)
        used = time.process_time()
        pause(15)
        say(
            f"CPU before an empty room, hands-free {'on' if hands_free else 'off'}",
            f"{(time.process_time() - used) / 15:.0%} of a core",
        )
    page.strip.hands_free.setChecked(False)


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def note_last_used(session, frame, offer=CaptureSession.offer):
    last_used[0] = frame.at
    return offer(session, frame)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with Desk.create(folder / "g.db", arguments.models, passphrase=PASSPHRASE, pack=arguments.pack) as desk:
        for one in CAST[:2]:
            enroll_drawn(desk, one)
    command = [sys.executable, "-c", START, "--gallery", folder / "g.db"]
    command += ["--models", arguments.models] if arguments.models else []
    environment, starts = os.environ | {"STATION_PASSPHRASE": PASSPHRASE, "XDG_CONFIG_HOME": scratch}, []
    for _ in range(0 if arguments.only_challenges else 3):
        begun = time.time()
        starts.append([float(line) - begun for line in subprocess.check_output(command, env=environment).split()])
    for label, seconds in zip(("window up", "signed in and ready"), np.transpose(starts), strict=False):
        say(f"{label}, median of 3", f"{np.median(seconds):.2f} s")

    writer = cv2.VideoWriter(str(folder / "720p.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (1280, 720))
    for shift in range(60):
        writer.write(np.roll(photograph(CAST[3], Trait.FACE), shift, axis=1)[..., ::-1].copy())
    writer.release()
    for one in CAST[:4]:
        for trait in Trait:
            photograph(one, trait)
    last_used, beats = [0.0], []
    launch.application()
    heart = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append(time.monotonic()))
    heart.start()
    window = Window(
        Entrance(folder / "g.db"),
        desk.engines,
        Preferences(folder / "preferences.json"),
        opener=lambda choice: open_camera(choice) if choice.kind == VIDEO else Simulated(choice.place),
    )
    window.locks, rig = False, window.shell.cameras
    rig.choose("iris", CameraChoice("simulated", "iris", "iris"))
    rig.on_ask.append(lambda trait: scene.update(eye=scene["eye"] if trait in (None, Trait.FACE) else trait))
    window.resize(1366, 768)
    window.show()
    window.enter(desk.session)
    until(lambda: window.is_ready)
    pages, looks = window.workspace, []
    CaptureSession.offer = note_last_used
    pages.enroll.capture.sampler.guided.connect(lambda: looks.append(1))

    heart.setInterval(200)
    measure_challenges()
    if arguments.only_challenges:
        window.close()
        sys.exit()
    heart.setInterval(2)
    scene["person"] = CAST[0]
    rig.choose("face", CameraChoice(VIDEO, str(folder / "720p.avi"), "720p"))
    with stalls("opening each page"):
        for page in (*pages.pages[::-1], pages.enroll):
            pages.open(page)
            settle()
    with stalls("previewing and enrolling"):
        page, scene["person"] = pages.enroll, CAST[3]
        page.capture.automatic.setChecked(False)
        page.person.setText("new")
        page.consent.click()
        page.next_button.click()
        until(lambda: looks)
        shown, looked = page.capture.live.frames_shown, len(looks)
        pause(10)
        say(
            "preview of a 720p, 30 fps video while the models run",
            f"{(page.capture.live.frames_shown - shown) / 10:.1f} fps",
        )
        say("frames that the models looked at", f"{(len(looks) - looked) / 10:.1f} a second")
        page.capture.automatic.setChecked(True)
        until(lambda: page.step == REVIEW and page.review.ready)
        page.next_button.click()
        settle()

    rig.choose("face", CameraChoice("simulated", "face", "face"))
    pages.open(pages.verify)
    delays, memory = [], []
    with stalls("the first 100 visits"):
        delays += [visit(CAST[0], CAST[number % 10 == 9]) for number in range(min(100, arguments.visits))]
    heart.setInterval(200)
    for number in range(100, arguments.visits + 1):
        if number % 100 == 0:
            beats.clear()
            memory.append(resident())
        delays.append(visit(CAST[0], CAST[number % 10 == 9]))
    heart.setInterval(2)
    say(
        "last usable frame to verdict, median and worst",
        f"{1000 * statistics.median(delays):.0f}, {1000 * max(delays):.0f} ms",
    )
    say("memory after each 100 visits", " ".join(f"{size:.0f}" for size in memory) + " MB")

    window.shell.back.submit(lambda desk: fill(desk, arguments.rows, attempts=True))
    window.shell._timer.stop()
    until(lambda: not window.shell.back.busy)
    window.shell._timer.start()
    window.shell.poll()
    settle()
    for page in (pages.people, pages.history):
        bar, header, waits = page.table.verticalScrollBar(), page.table.horizontalHeader(), []
        steps = [lambda page=page: pages.open(page)]
        steps += [lambda share=share, bar=bar: bar.setValue(round(share * bar.maximum())) for share in (0.3, 0.6, 1)]
        steps += [
            lambda place=place, header=header: header.setSortIndicator(place, Qt.SortOrder.AscendingOrder)
            for place in range(1, header.count())
        ]
        steps += [lambda text=text, page=page: page.search.setText(text) for text in ("person 4", "77777", "")]
        with stalls(f"{page.title} with {arguments.rows:,} rows"):
            for step in steps:
                begun = time.monotonic()
                step()
                pause(0.02)
                until(lambda: not window.shell.front.busy)
                waits.append(time.monotonic() - begun)
        say(
            "  until a scroll, sort or search shows, median and worst",
            f"{1000 * statistics.median(waits):.0f}, {1000 * max(waits):.0f} ms",
        )
    with stalls("moving the threshold"):
        pages.open(pages.thresholds)
        settle()
        for threshold in np.linspace(0.25, 0.32, 40):
            pages.thresholds.plots.dragged.emit(threshold)
            pause(0.02)
    with stalls("changing the theme"):
        window.use_theme("dark")
    window.close()
