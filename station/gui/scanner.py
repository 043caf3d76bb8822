"""Looks at a camera's newest frame whenever the models are free, and captures by itself."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from station.desk import Desk
from station.domain.traits import Subset, Trait
from station.errors import StationError
from station.gui.shell import Shell
from station.gui.taken import Preview

if TYPE_CHECKING:
    from station.capture.feed import Feed
    from station.desk.live import Look

# A burst that is broken off for longer than this starts again, so that it shows one person in one sitting.
BURST_GAP_SECONDS = 2.0


class Scanner(QObject):
    # A Look, and the sample of its first trait with pictures, if there is one.
    looked = Signal(object, object)
    # For each trait whose burst is complete, its best samples.
    captured = Signal(object)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell = shell
        self.wanted: Subset = ()
        self._keep: Mapping[Trait, int] = {}
        self._taken: Mapping[Trait, Sequence[Preview]] = {}
        self._bursts: dict[Trait, list[Preview]] = {}
        self._burst = self._watch = self._seen = 0
        self._last_usable = 0.0
        self._feed: Feed | None = None
        self._looking = False
        self._timer = QTimer(self, interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._next_frame)

    def watch(self, keep: Mapping[Trait, int], burst: int, taken: Mapping[Trait, Sequence[Preview]]) -> None:
        """Capture the best `keep` samples of `burst` usable frames; with no burst, only look.

        Only the first trait is looked for, unless one camera shows them all. Frames from before this call never count.
        """
        self.stop()
        self.wanted, self._keep, self._burst, self._taken = tuple(keep), keep, burst, taken
        self._shell.rig.asked.emit(self.wanted[0])
        self._timer.start()
        self._next_frame()

    def stop(self) -> None:
        self._timer.stop()
        self._watch += 1
        self.wanted, self._bursts, self._taken, self._feed, self._looking = (), {}, {}, None, False

    def _next_frame(self) -> None:
        rig = self._shell.rig
        if (feed := rig.feed(self.wanted[0])) is not self._feed:
            # The next frame may have been exposed already; the one after it cannot have been.
            self._feed, self._seen = feed, feed.count + 1 if feed else 0
        frame = feed.latest if feed else None
        if self._looking or frame is None or frame.number <= self._seen:
            return
        self._looking, self._seen = True, frame.number
        wanted, one_camera, source = self.wanted, rig.one_camera, rig.source(self.wanted[0])
        embeddings = {trait: [one.sample.embedding for one in each] for trait, each in self._taken.items()}

        def job(desk: Desk) -> tuple[Look, Preview | None, dict[Trait, Preview]]:
            from station.desk import live
            from station.gui.previews import taken

            look = live.look(desk.engine, frame.pixels, wanted if one_camera else wanted[:1], embeddings, one_camera)
            usable = {trait: taken(sample, source) for trait, sample in look.usable.items()}
            return look, usable.get(wanted[0]) or (taken(look.first) if look.first else None), usable

        self._shell.front.submit(job, partial(self._looked, self._watch), partial(self._failed, self._watch))

    def _failed(self, watch: int, error: StationError) -> None:
        if watch == self._watch:
            self._shell.complain(error)
            self._looking = False

    def _looked(self, watch: int, outcome: tuple[Look, Preview | None, dict[Trait, Preview]]) -> None:
        from station.desk.live import best_of

        if watch != self._watch:
            return
        look, first, usable = outcome
        self._looking = False
        self.looked.emit(look, first)
        if not (usable and self._burst) or watch != self._watch:
            return
        if time.monotonic() - self._last_usable > BURST_GAP_SECONDS:
            self._bursts = {}
        self._last_usable = time.monotonic()
        complete = {}
        for trait, one in usable.items():
            self._bursts.setdefault(trait, []).append(one)
            if len(self._bursts[trait]) >= self._burst:
                burst = self._bursts.pop(trait)
                complete[trait] = [burst[index] for index in best_of([one.sample for one in burst], self._keep[trait])]
        if complete:
            self.captured.emit(complete)
