"""What belongs to this computer rather than to a gallery, such as its cameras. It is one JSON file."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import platformdirs

from station.capture.cameras import ROTATIONS, CameraChoice
from station.support.files import private_file


def default_file() -> Path:
    return platformdirs.user_config_path("station", appauthor=False) / "preferences.json"


class Preferences:
    """A file that is missing or damaged holds no preference. Only its owner can read it: it may hold a password."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path or default_file()

    def get(self, name: str, default: Any = None) -> Any:
        return self._read().get(name, default)

    def set(self, name: str, value: object) -> None:
        changed = self._read() | {name: value}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with private_file(self._path) as file:
            file.write(json.dumps(changed, indent=2).encode())

    def camera(self, role: str) -> CameraChoice | None:
        try:
            choice = CameraChoice(**self.get(f"{role} camera"))
        except TypeError:
            return None
        well_typed = all(getattr(choice, field.name).__class__ is field.type for field in fields(choice))
        return choice if well_typed and choice.rotation in (0, *ROTATIONS) else None

    def set_camera(self, role: str, choice: CameraChoice | None) -> None:
        self.set(f"{role} camera", choice and asdict(choice))

    def _read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except OSError, ValueError, TypeError:
            return {}
