"""What keeps the GUI thread free of stalls while the models run beside it."""

import gc
import os
import sys

import cv2
from PySide6.QtCore import QObject, QTimer


class Collector(QObject):
    """Collects garbage on the GUI thread alone, since a Qt object that dies on another thread can crash the program."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._interval = sys.getswitchinterval()
        # Each of a paint's many calls into Qt may have to wait this long for the interpreter.
        sys.setswitchinterval(0.0005)
        # One core is left to the cameras and the preview.
        cv2.setNumThreads(max(1, (os.cpu_count() or 1) - 1))
        gc.disable()
        self._timer = QTimer(self, interval=5000)
        self._timer.timeout.connect(gc.collect)

    def settle(self) -> None:
        """Call when all is loaded. Going through the libraries' objects would take a tenth of a second each time."""
        if not self._timer.isActive():
            gc.freeze()
            self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        sys.setswitchinterval(self._interval)
        gc.unfreeze()
        gc.enable()
