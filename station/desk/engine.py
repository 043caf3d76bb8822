"""The models of a face pack, loaded on first use, so that listing and erasing start at once."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from station.capture.images import read_image
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.errors import CaptureError, InputError, StationError
from station.mdhnd.matcher import Matcher
from station.mdhnd.search import same_eye
from station.pipeline import one_frame
from station.pipeline.checks import Held, SampleChecks
from station.pipeline.encoder import Encoder, Readable, Sample
from station.runtime.batching import batch_map
from station.runtime.model_files import ModelFiles
from station.support.arrays import Image
from station.support.cores import shared_property
from station.support.language import tr
from station.synthetic.people import CAST


class Engine:
    def __init__(self, files: ModelFiles, pack: str) -> None:
        self.files, self.pack = files, pack
        self.encoder = Encoder(files, pack)
        self.checks = SampleChecks(lambda some, others: same_eye(self.matcher, some, others))

    @shared_property
    def matcher(self) -> Matcher:
        return Matcher(self.files, self.pack)

    def load(self) -> None:
        self.encoder.load()
        _ = self.matcher

    def warm_up(self) -> None:
        """Load everything that a visit needs and run it once, so that the first visitor does not wait."""
        self.load()
        for trait in (Trait.FACE, Trait.LEFT):
            with suppress(CaptureError):
                self.matcher.scorer.hash(trait, self.capture(trait, CAST[0].photograph(trait, 1)).embedding)

    def check_files(self, images: Iterable[Readable]) -> None:
        """Refuse a bad file before the time that loading the models takes."""
        if "matcher" not in vars(self):
            for image in images:
                if isinstance(image, str | Path):
                    read_image(Path(image))

    def split(self, frame: Path | str | Image) -> dict[Trait, Image]:
        """An image of each trait that one high-resolution frame shows, or that an ISO record names."""
        return one_frame.split(self.encoder, frame)

    def capture(self, trait: Trait, image: Readable, held: Held | None = None) -> Sample:
        """A sample that passes the checks. Raises CaptureError, with the remedy, for any other."""
        try:
            sample = self.encoder.read(trait, image)
            self.checks.require(trait, sample, held)
        except CaptureError as error:
            where = f" ({image})" if isinstance(image, str | Path) else ""
            message = tr("Could not capture the {trait}{where}. {cause}", trait=trait.label, where=where, cause=error)
            raise CaptureError(message, error.code, error.instruction) from None
        return sample

    def capture_many(self, items: Iterable[tuple[Trait, Readable]]) -> Iterator[Sample | StationError]:
        """For each image in turn, what `capture` gives or why it refuses. It reads only a little ahead."""

        def captured(item: tuple[Trait, Readable]) -> Sample | StationError:
            try:
                return self.capture(*item)
            except (CaptureError, InputError) as error:
                return error

        return batch_map(captured, items)


class Engines:
    """Desks that share one of these load each pack once, whatever their threads."""

    def __init__(self, models: Path | str | None = None) -> None:
        self.files = ModelFiles(models)
        self._engines = {pack: Engine(self.files, pack) for pack in PACKS}

    def __getitem__(self, pack: str) -> Engine:
        return self._engines[pack]

    def warm_up(self) -> None:
        """Which pack a gallery has is not known before sign-in, but this is the likely one."""
        self["opencv" if self.files.at_hand("opencv") else "builtin"].warm_up()
