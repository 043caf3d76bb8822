"""A camera that serves RTSP.

FFmpeg decodes it in a process of its own. What FFmpeg and OpenCV print may hold the address, and only there can it be
thrown away. The address goes in by a pipe, since other users can read a command line.
"""

import os
import struct
import subprocess
import sys
from contextlib import suppress
from typing import IO, cast

import cv2
import numpy as np

from station.capture.network.address import Address
from station.errors import CaptureError
from station.support.arrays import Image
from station.support.language import tr

_ANSWER_MILLISECONDS = 5000
_SIZE = struct.Struct("II")
# Over UDP a lost packet smears the picture, and a server could name another host to take it from.
_FFMPEG_OPTIONS = "rtsp_transport;tcp|allowed_media_types;video|fflags;nobuffer|analyzeduration;500000"


class RtspCamera:
    def __init__(self, address: Address) -> None:
        self._name = address.public
        # OpenCV's debugging switches would print among the frames.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPENCV_")}
        self._relay = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=inherited | {"OPENCV_FFMPEG_CAPTURE_OPTIONS": _FFMPEG_OPTIONS, "OPENCV_LOG_LEVEL": "SILENT"},
        )
        self._frames = cast(IO[bytes], self._relay.stdout)
        with suppress(OSError), cast(IO[bytes], self._relay.stdin) as pipe:
            pipe.write(address.whole.encode())

    def read(self) -> Image:
        height, width = _SIZE.unpack(self._next(_SIZE.size))
        pixels = np.frombuffer(self._next(height * width * 3), np.uint8).reshape(height, width, 3)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)

    def _next(self, count: int) -> bytes:
        if len(data := self._frames.read(count)) < count:
            raise CaptureError(
                tr("{camera} gives no video. Check its address, user name, password and cable.", camera=self._name)
            )
        return data

    def close(self) -> None:
        self._relay.kill()
        self._relay.wait()
        self._frames.close()


def _relay() -> None:
    waits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _ANSWER_MILLISECONDS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _ANSWER_MILLISECONDS]
    # Each further decoding thread would hold a frame back.
    one_thread = [cv2.CAP_PROP_N_THREADS, 1]
    capture = cv2.VideoCapture(sys.stdin.buffer.read().decode(), cv2.CAP_FFMPEG, waits + one_thread)
    while (frame := capture.read()[1]) is not None:
        sys.stdout.buffer.write(_SIZE.pack(*frame.shape[:2]))
        sys.stdout.buffer.write(frame.data)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _relay()
