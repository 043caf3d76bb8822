"""The station's two cameras, and which of them shows a trait."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from station.capture.cameras import DEVICE, FOLDER, VIDEO, Camera, CameraChoice, open_camera
from station.capture.feed import Feed
from station.domain.traits import Subset, Trait
from station.domain.verdict import CAMERA, DRAWINGS, RECORDING
from station.gui.preferences import Preferences

FACE_CAMERA, IRIS_CAMERA = "face", "iris"
Opener = Callable[[CameraChoice], Camera]


class Rig(QObject):
    """Cameras are open only while somebody is signed in. One that serves both roles is opened once."""

    changed = Signal()
    # The trait that the visitor is being asked to show.
    asked = Signal(object)

    def __init__(self, preferences: Preferences, parent: QObject, opener: Opener = open_camera) -> None:
        super().__init__(parent)
        self._preferences, self._opener = preferences, opener
        self.choices = {role: preferences.camera(role) for role in (FACE_CAMERA, IRIS_CAMERA)}
        self.one_camera = preferences.one_camera
        self._running = False
        self._feeds: dict[CameraChoice, Feed] = {}
        self._stopped: list[Feed] = []

    def choose(self, role: str, choice: CameraChoice | None) -> None:
        for other, chosen in self.choices.items():
            if other == role or (chosen and choice and chosen.place == choice.place):
                self.choices[other] = choice
                self._preferences.set_camera(other, choice)
        self.run(self._running)

    def use_one_camera(self, chosen: bool) -> None:
        self.one_camera = self._preferences.one_camera = chosen
        self.run(self._running)

    def run(self, running: bool) -> None:
        self._running = running
        wanted = {_stream(choice) for role in map(self.role, Trait) if running and (choice := self.choices[role])}
        self._stopped = [feed for feed in self._stopped if not feed.join(0)]
        for stream in self._feeds.keys() - wanted:
            self._stopped.append(self._feeds.pop(stream))
            self._stopped[-1].stop()
        for stream in wanted - self._feeds.keys():
            opener = partial(self._open, stream, list(self._stopped))
            self._feeds[stream] = Feed(opener, stream.rotation, loops=stream.kind in (VIDEO, FOLDER))
        self.changed.emit()

    def _open(self, stream: CameraChoice, earlier: list[Feed]) -> Camera:
        """With new settings, a camera is busy until its last feed has let go."""
        for feed in earlier:
            feed.join(1)
        return self._opener(stream)

    def close(self) -> None:
        self.run(False)
        for feed in self._stopped:
            feed.join()

    def role(self, trait: Trait) -> str:
        return FACE_CAMERA if trait is Trait.FACE or self.one_camera else IRIS_CAMERA

    def choice(self, trait: Trait) -> CameraChoice | None:
        return self.choices[self.role(trait)]

    def feed(self, trait: Trait) -> Feed | None:
        choice = self.choice(trait)
        return self._feeds.get(_stream(choice)) if choice else None

    @property
    def traits(self) -> Subset:
        return tuple(filter(self.choice, Trait))

    def source(self, trait: Trait) -> str:
        """For the log."""
        choice = self.choice(trait)
        return {DEVICE: CAMERA, DRAWINGS: DRAWINGS}.get(choice.kind if choice else "", RECORDING)


def _stream(choice: CameraChoice) -> CameraChoice:
    """Mirroring is the preview's business, and no cause to open a camera again."""
    return replace(choice, mirrored=False)
