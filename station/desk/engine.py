"""The models of a face pack, loaded on first use. Torch is imported only then, so listing and erasing start at once."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from station.domain.traits import Trait
from station.errors import CaptureError
from station.runtime.model_files import ModelFiles
from station.support.language import tr

if TYPE_CHECKING:
    from station.mdhnd.matcher import Matcher
    from station.pipeline.encoder import Encoder, Sample
    from station.support.arrays import Image

    # An image file, pixels, or what `capture` returned.
    Source = Path | str | Image | Sample


class Engine:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        self.files, self.pack = files, pack

    @cached_property
    def encoder(self) -> Encoder:
        from station.pipeline.encoder import Encoder

        return Encoder(self.files, self.pack)

    @cached_property
    def matcher(self) -> Matcher:
        from station.mdhnd.matcher import Matcher

        return Matcher(self.files, self.pack)

    def load(self) -> None:
        self.encoder.load()
        _ = self.matcher

    def check_files(self, sources: Iterable[Source]) -> None:
        """Refuse a bad file before the seconds that loading the models takes."""
        if "encoder" not in vars(self):
            from station.capture.images import read_image

            for source in sources:
                if isinstance(source, str | Path):
                    read_image(Path(source))

    def split(self, frame: Path | str | Image) -> dict[Trait, Image]:
        """An image of each trait that one high-resolution frame shows."""
        from station.capture.images import as_image

        pixels = as_image(frame)
        from station.pipeline.one_frame import split

        return split(self.encoder, pixels)

    def capture(self, trait: Trait, source: Source) -> Sample:
        """A sample that passes the quality gate. Raises CaptureError, with the remedy, for any other."""
        try:
            sample = self.encoder.read(trait, source)
            if sample.quality.broken:
                raise sample.quality.broken.refusal()
        except CaptureError as error:
            where = f" ({source})" if isinstance(source, str | Path) else ""
            message = tr("Could not capture the {trait}{where}. {cause}", trait=trait.label, where=where, cause=error)
            raise CaptureError(message, error.instruction) from None
        return sample


class Engines:
    """Desks that share one of these load each pack once, whatever their threads."""

    def __init__(self, models: Path | str | None = None) -> None:
        self.files = ModelFiles(models)
        self._engines: dict[str, Engine] = {}

    def __getitem__(self, pack: str) -> Engine:
        return self._engines.setdefault(pack, Engine(self.files, pack))
