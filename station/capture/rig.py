"""The station's two cameras, and which of them shows a trait."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

from station.capture import devices
from station.capture.cameras import DEVICE, FOLDER, VIDEO, Camera, CameraChoice, open_camera
from station.capture.feed import Feed, Frame
from station.capture.preferences import Preferences
from station.domain.traits import Subset, Trait
from station.errors import InputError
from station.support.arguments import as_path
from station.support.language import tr

FACE_CAMERA, IRIS_CAMERA = "face", "iris"
Opener = Callable[[CameraChoice], Camera]


class Cameras:
    """Those that were chosen on this computer. They are open inside `with`, or between `run(True)` and `run(False)`.

    One that serves both roles is opened once.
    """

    def __init__(self, preferences: Preferences | None = None, opener: Opener = open_camera) -> None:
        self._preferences, self._opener = preferences or Preferences(), opener
        self.choices = {role: self._preferences.camera(role) for role in (FACE_CAMERA, IRIS_CAMERA)}
        self.one_camera = bool(self._preferences.get("one camera"))
        # The fingerprints of the scanners' certificates that an administrator has approved.
        self.trusted: frozenset[str] = frozenset()
        # Told that cameras were opened or closed; in words, that another was chosen; and which trait is asked for.
        self.on_change: list[Callable[[], object]] = []
        self.on_choice: list[Callable[[str], object]] = []
        self.on_ask: list[Callable[[Trait | None], object]] = []
        self._running = False
        self._feeds: dict[CameraChoice, Feed] = {}
        self._stopped: list[Feed] = []

    def __enter__(self) -> Self:
        self.run(True)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def available(self) -> list[CameraChoice]:
        """Those that are plugged in, and those that are chosen."""
        plugged = {one.id: CameraChoice(DEVICE, one.id, one.name) for one in devices.list_devices()}
        return list((plugged | {one.place: one for one in self.choices.values() if one}).values())

    def roles_of(self, choice: CameraChoice) -> list[str]:
        return [role for role, chosen in self.choices.items() if chosen == choice]

    def named(self, place: str) -> CameraChoice:
        """By a camera's id, or the path of a video or a folder."""
        if known := next((one for one in self.available() if one.place == place), None):
            return known
        if not (path := as_path(place)).exists():
            raise InputError(tr("There is no camera, video or folder {place!r}. See `station cameras`.", place=place))
        return CameraChoice(FOLDER if path.is_dir() else VIDEO, str(path), path.name, mirrored=False)

    def choose(self, role: str, choice: CameraChoice | None) -> None:
        for other, chosen in self.choices.items():
            if other == role or (chosen and choice and chosen.place == choice.place):
                self.choices[other] = choice
                self._preferences.set_camera(other, choice)
        self._chosen(f"{role} camera: {f'{choice.name} ({choice.kind})' if choice else 'none'}")

    def use_one_camera(self, chosen: bool) -> None:
        self.one_camera = chosen
        self._preferences.set("one camera", chosen)
        self._chosen(f"one camera for all traits: {'yes' if chosen else 'no'}")

    def _chosen(self, description: str) -> None:
        for listener in self.on_choice:
            listener(description)
        self.run(self._running)

    def run(self, running: bool) -> None:
        self._running = running
        wanted = {_stream(choice) for role in map(self.role, Trait) if running and (choice := self.choices[role])}
        self._stopped = [feed for feed in self._stopped if not feed.join(0)]
        for stream in self._feeds.keys() - wanted:
            self._stopped.append(self._feeds.pop(stream))
            self._stopped[-1].stop()
        for stream in wanted - self._feeds.keys():
            self._feeds[stream] = Feed(partial(self._open, stream, list(self._stopped)), stream.rotation, stream.source)
        for listener in self.on_change:
            listener()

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

    def ask(self, trait: Trait) -> None:
        """The visitor is being asked to show this trait. Any thread may call it."""
        for listener in self.on_ask:
            listener(trait)

    def rest(self) -> None:
        """Nothing is being asked for any more."""
        for listener in self.on_ask:
            listener(None)

    def frames(self, trait: Trait) -> "FreshFrames":
        return FreshFrames(partial(self.feed, trait))


class FreshFrames:
    """A camera's newest frame, each at most once. Frames from before this was made never count."""

    def __init__(self, feed: Callable[[], Feed | None]) -> None:
        self._current_feed = feed
        self._feed: Feed | None = None
        self._seen = 0
        self.peek()

    def peek(self) -> Frame | None:
        if (feed := self._current_feed()) is not self._feed:
            # The next frame may have been exposed already; the one after it cannot have been.
            self._feed, self._seen = feed, feed.count + 1 if feed else 0
        frame = feed.latest if feed else None
        return frame if frame and frame.number > self._seen else None

    def take(self) -> Frame | None:
        if frame := self.peek():
            self._seen = frame.number
        return frame


def _stream(choice: CameraChoice) -> CameraChoice:
    """Mirroring is the preview's business, and no cause to open a camera again."""
    return replace(choice, mirrored=False)
