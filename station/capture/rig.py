"""The station's two cameras, and which of them shows a trait."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

from station.capture import choices, devices
from station.capture.cameras import DEVICE, NETWORK, STILL_KINDS, WATCHED, Camera, CameraChoice, open_camera
from station.capture.feed import Feed, Frame
from station.capture.loading import protocols
from station.capture.network.address import Address
from station.capture.preferences import Preferences
from station.capture.stills import StillCamera, StillFeed
from station.capture.watched import WatchedFolder
from station.domain.traits import Subset, Trait
from station.errors import InputError
from station.support.arguments import as_path
from station.support.language import tr

FACE_CAMERA, IRIS_CAMERA = "face", "iris"
# Left alone, OpenCV takes 640 × 480 on Linux whatever the camera has.
FACE_SIZE, IRIS_SIZE, ONE_CAMERA_SIZE = (1280, 720), (640, 480), (3840, 2160)
# Two uncompressed cameras can fill a USB bus, and the face can best afford compression.
FACE_FORMAT = "MJPG"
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
        self._asked: Trait | None = None
        self._feeds: dict[CameraChoice, Feed | StillFeed] = {}
        self._stopped: list[Feed | StillFeed] = []

    def __enter__(self) -> Self:
        self.run(True)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def available(self, found: Iterable[CameraChoice] | None = None) -> list[CameraChoice]:
        """Those that were `found`, or else are plugged in, and those that are chosen."""
        found = map(choices.plugged_in, devices.list_devices()) if found is None else found
        return list({one.identity: one for one in (*found, *self.choices.values()) if one}.values())

    def roles_of(self, choice: CameraChoice) -> list[str]:
        return [role for role, chosen in self.choices.items() if chosen == choice]

    def named(self, place: str, watch: bool = False, user: str = "", password: str = "") -> CameraChoice:
        """By the id of a camera or a scanner, by an address, or by the path of a video or a folder.

        A folder stands in for a camera, unless it is one to `watch`. `user` and `password` go with an address.
        """
        if watch:
            return choices.watched(as_path(place))
        if user or password:
            return choices.network(Address.parse(place).signed_in(user, password))
        known = (one for one in self.available() if one.place == place and one.kind != WATCHED)
        return next(known, None) or choices.named(place)

    def choose(self, role: str, choice: CameraChoice | None) -> None:
        if choice and not choices.serves(choice, role):
            raise InputError(tr("{name} does not capture the {role}. Choose another.", name=choice.name, role=role))
        for other, chosen in self.choices.items():
            if other == role or (chosen and choice and chosen.identity == choice.identity):
                self._preferences.set_camera(other, choice)
                self.choices[other] = choice
        self._chosen(f"{role} camera: {_described(choice) if choice else 'none'}")

    def use_one_camera(self, chosen: bool) -> None:
        self._preferences.set("one camera", chosen)
        self.one_camera = chosen
        self._chosen(f"one camera for all traits: {'yes' if chosen else 'no'}")

    def _chosen(self, description: str) -> None:
        for listener in self.on_choice:
            listener(description)
        self.run(self._running)

    def run(self, running: bool) -> None:
        self._running, self._asked = running, self._asked if running else None
        wanted = {stream for stream in map(self._stream, Trait) if stream and running}
        self._stopped = [feed for feed in self._stopped if not feed.join(0)]
        for stream in self._feeds.keys() - wanted:
            self._stopped.append(self._feeds.pop(stream))
            self._stopped[-1].stop()
        for stream in wanted - self._feeds.keys():
            self._feeds[stream] = self._start(stream)
        for listener in self.on_change:
            listener()

    def _start(self, stream: CameraChoice) -> Feed | StillFeed:
        if stream.kind not in STILL_KINDS:
            opener = partial(self._open, stream, list(self._stopped))
            return Feed(opener, stream.rotation, stream.source, remote=stream.kind == NETWORK)
        feed = StillFeed(self._still_camera(stream), partial(self._traits_at, stream), stream.rotation, stream.source)
        feed.ask(self._asked)
        return feed

    def _open(self, stream: CameraChoice, earlier: list[Feed | StillFeed]) -> Camera:
        """With new settings, a camera is busy until its last feed has let go."""
        for feed in earlier:
            feed.join(1)
        return self._opener(stream)

    def _still_camera(self, stream: CameraChoice) -> StillCamera:
        if stream.kind == WATCHED:
            return WatchedFolder(Path(stream.place))
        return protocols().MosipScanner(stream.place, lambda: self.trusted)

    def close(self) -> None:
        self.run(False)
        for feed in self._stopped:
            feed.join()

    def role(self, trait: Trait) -> str:
        return FACE_CAMERA if trait is Trait.FACE or self.one_camera else IRIS_CAMERA

    def choice(self, trait: Trait) -> CameraChoice | None:
        return self.choices[self.role(trait)]

    def feed(self, trait: Trait) -> Feed | StillFeed | None:
        stream = self._stream(trait)
        return self._feeds.get(stream) if stream else None

    @property
    def traits(self) -> Subset:
        return tuple(filter(self.choice, Trait))

    def _automatic(self, choice: CameraChoice) -> tuple[tuple[int, int], str]:
        """The size and the format that a camera is asked for, unless others are chosen."""
        face = self.choices[FACE_CAMERA]
        if not face or face.identity != choice.identity:
            return IRIS_SIZE, ""
        return ONE_CAMERA_SIZE if self.one_camera else FACE_SIZE, FACE_FORMAT

    def _stream(self, trait: Trait) -> CameraChoice | None:
        """What is opened. Mirroring is the preview's business, and no cause to open a camera again."""
        if (choice := self.choice(trait)) and choice.kind == DEVICE:
            size, pixel_format = self._automatic(choice)
            width, height = (choice.width, choice.height) if choice.width else size
            choice = replace(choice, width=width, height=height, pixel_format=choice.pixel_format or pixel_format)
        return replace(choice, mirrored=False) if choice else None

    def _traits_at(self, stream: CameraChoice) -> Subset:
        return tuple(trait for trait in Trait if self._stream(trait) == stream)

    def ask(self, trait: Trait) -> None:
        """The visitor is being asked to show this trait. Any thread may call it."""
        self._tell(trait)

    def rest(self) -> None:
        """Nothing is being asked for any more."""
        self._tell(None)

    def _tell(self, trait: Trait | None) -> None:
        self._asked = trait
        for feed in list(self._feeds.values()):
            if isinstance(feed, StillFeed):
                feed.ask(trait)
        for listener in self.on_ask:
            listener(trait)

    def frames(self, trait: Trait) -> FreshFrames:
        return FreshFrames(partial(self.feed, trait), trait)


class FreshFrames:
    """A camera's newest frame, each at most once. Frames from before this was made never count.

    Of a scanner it is each of this visit's pictures of the trait, in turn.
    """

    def __init__(self, feed: Callable[[], Feed | StillFeed | None], trait: Trait) -> None:
        self._current_feed, self._trait = feed, trait
        self._feed: Feed | StillFeed | None = None
        self._seen = 0
        self.peek()

    def peek(self) -> Frame | None:
        if (feed := self._current_feed()) is not self._feed:
            # The next frame may have been exposed already; the one after it cannot have been.
            self._feed, self._seen = feed, feed.count + 1 if feed else 0
        if isinstance(feed, StillFeed):
            return feed.peek(self._trait)
        frame = feed.latest if feed else None
        return frame if frame and frame.number > self._seen else None

    def take(self) -> Frame | None:
        frame = self.peek()
        if isinstance(feed := self._feed, StillFeed):
            return feed.take(self._trait)
        if frame:
            self._seen = frame.number
        return frame


def _described(choice: CameraChoice) -> str:
    """For the audit log. Two cameras may have one name."""
    settings = {
        f"{choice.width} × {choice.height}": choice.width,
        choice.pixel_format: choice.pixel_format,
        f"turned {choice.rotation}°": choice.rotation,
        "mirrored": choice.mirrored,
    }
    words = [choice.kind, choice.place, *(text for text, is_set in settings.items() if is_set)]
    return f"{choice.name} ({', '.join(words)})"
