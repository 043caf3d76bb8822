"""The shipped fit: named records of arrays, in one safetensors file."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from station.errors import ModelError
from station.runtime.model_files import ModelFiles

NAME = "classic.safetensors"


class FitFile:
    def __init__(self, files: ModelFiles) -> None:
        path = files.path(NAME)
        self._damaged = f"The classic fit in {path} is missing or damaged. Restore the file or reinstall."
        try:
            self._arrays = load_file(path)
        except (OSError, SafetensorError) as error:
            raise ModelError(self._damaged) from error

    def record[Record](self, name: str, kind: type[Record]) -> Record:
        """`kind` is a dataclass whose fields are all arrays."""
        stored = {
            key.removeprefix(f"{name}/"): array.astype(np.float32) if array.dtype == np.float16 else array
            for key, array in self._arrays.items()
            if key.startswith(f"{name}/")
        }
        try:
            return kind(**stored)
        except TypeError as error:
            raise ModelError(self._damaged) from error


def write_fit(folder: Path, records: Mapping[str, Any]) -> None:
    """Projections, which are most of the file, are kept in half precision."""
    arrays = {
        f"{name}/{field.name}": np.ascontiguousarray(
            getattr(record, field.name), np.float16 if field.name == "matrix" else None
        )
        for name, record in records.items()
        for field in fields(record)
    }
    (folder / NAME).write_bytes(save(arrays))
