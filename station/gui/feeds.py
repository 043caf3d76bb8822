"""The cameras on offer, each opened once however many panels show it."""

from collections.abc import Callable, Mapping
from functools import partial

from station.capture.cameras import Camera, Feed, VideoCamera

Cameras = Mapping[str, Callable[[], Camera]]


def numbered_cameras() -> Cameras:
    return {f"Camera {number}": partial(VideoCamera, number) for number in range(6)}


class Feeds:
    def __init__(self, cameras: Cameras) -> None:
        self.cameras = cameras
        self._chosen: dict[object, str] = {}
        self._open: dict[str, Feed] = {}

    def choose(self, user: object, name: str) -> None:
        """Give `user` the named camera, or none for any other name. A camera that has failed is opened anew."""
        self._chosen[user] = name
        for opened, feed in list(self._open.items()):
            if opened not in self._chosen.values() or (opened == name and feed.fault):
                self._open.pop(opened).stop()
        if name in self.cameras and name not in self._open:
            self._open[name] = Feed(self.cameras[name])

    def of(self, user: object) -> Feed | None:
        return self._open.get(self._chosen.get(user, ""))

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].stop()
