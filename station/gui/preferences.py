"""What belongs to this computer rather than to a gallery: the theme and the cameras."""

import json
from dataclasses import asdict
from pathlib import Path

import platformdirs
from PySide6.QtCore import QSettings

from station.capture.cameras import CameraChoice
from station.gui import theme


class Preferences:
    def __init__(self, path: Path | None = None) -> None:
        path = path or platformdirs.user_config_path("station", appauthor=False) / "window.ini"
        self._store = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self._store.value("theme", theme.SYSTEM))

    @theme.setter
    def theme(self, choice: str) -> None:
        self._set("theme", choice)

    @property
    def one_camera(self) -> bool:
        return bool(self._store.value("one_camera", False, bool))

    @one_camera.setter
    def one_camera(self, chosen: bool) -> None:
        self._set("one_camera", chosen)

    def camera(self, role: str) -> CameraChoice | None:
        try:
            return CameraChoice(**json.loads(str(self._store.value(f"cameras/{role}"))))
        except (ValueError, TypeError):
            return None

    def set_camera(self, role: str, choice: CameraChoice | None) -> None:
        self._set(f"cameras/{role}", json.dumps(choice and asdict(choice)))

    def _set(self, name: str, value: object) -> None:
        self._store.setValue(name, value)
        self._store.sync()
