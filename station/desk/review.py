"""Error rates for a supervisor to review: from the shipped calibration, the gallery, or a manifest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.desk.models import GalleryModels
from station.desk.stored import by_trait, embed_stored
from station.domain.accounts import Permission
from station.domain.listings import Excerpt, PeopleFilter
from station.domain.people import Person, StoredSample
from station.domain.traits import Subset, Trait, from_key, subset_of
from station.errors import InputError
from station.evaluation.pairs import EncodedRow, compare_all, encode_rows
from station.evaluation.rates import Curve, people_of, split_pairs
from station.evaluation.report import MAX_ROWS
from station.evaluation.tradeoff import GRID, PastDecisions, Study, Tradeoff
from station.gallery.gallery import Gallery
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support import assets
from station.support.language import tr
from station.support.progress import Progress

# Comparing grows with the square of these, so a larger gallery is sampled.
MOST_PEOPLE, MOST_ROWS_EACH = 200, 3


ClassicCurves = Callable[[ModelFiles], Mapping[str, tuple[Subset, Curve]]]


class Review:
    def __init__(self, gallery: Gallery, models: GalleryModels, progress: Progress) -> None:
        self._gallery, self._models, self._progress = gallery, models, progress
        # The embeddings of those who were studied, so that a new enrolment costs only its own.
        self._rows: dict[object, list[EncodedRow]] = {}
        self._tradeoffs: dict[Subset, Tradeoff] | None = None

    def shipped(self, classic_curves: ClassicCurves = lambda _: {}) -> Study:
        self._gallery.require(Permission.VIEW)
        engine, tradeoffs = self._models.engine, {}
        for name, curve in engine.matcher.calibration.curves.items():
            fmr, fnmr = (np.interp(GRID, curve["thresholds"], curve[rate]) for rate in ("fmr", "fnmr"))
            tradeoffs[from_key(name)] = Tradeoff(fmr, fnmr, *map(int, curve["pairs"]))
        files, shown = engine.files, {subset: tradeoffs[subset] for subset in _shown(tuple(Trait))}
        if files.path(CALIBRATION.format(pack=engine.pack)).parent != assets.MODELS:
            return Study(tr("The calibration in {path}, on the people it was fitted to.", path=files.folder), shown)
        about = tr(
            "Shipped calibration: virtual people, each a face from press photographs joined to another person's eyes, "
            "enrolled from one sample. The default threshold was chosen on them."
        )
        return Study(about, shown, classic_curves(files))

    def of_manifest(self, path: Path) -> Study:
        self._gallery.require(Permission.VIEW)
        rows = read_manifest(path)
        if len(rows) > MAX_ROWS:
            raise InputError(tr("{path} has more than {most:,} rows. Split it.", path=path, most=MAX_ROWS))
        encoded = encode_rows(self._models.engine.encoder, rows, tuple(Trait), self._progress)
        about = tr(
            "{name}: {people:,} people, each row enrolled alone. Unusable images, counted as errors: {failed:,}.",
            name=path.name,
            people=len({row.person for row in rows}),
            failed=sum(len(item.failures) for item in encoded),
        )
        return Study(about, _tradeoffs(self._models.engine.matcher, encoded, self._progress))

    def of_gallery(self) -> Study:
        self._gallery.require(Permission.VIEW)
        engine, people = self._models.engine, self._gallery.people
        # Keys are random, so the first by key are a fair sample.
        chosen = people.listed(PeopleFilter(consenting=True), Excerpt("key", limit=MOST_PEOPLE))
        wanted = {(one.key, one.revision, engine.pack): one for one in chosen}
        if self._tradeoffs is None or wanted.keys() != self._rows.keys():
            self._tradeoffs, self._rows = None, {key: rows for key, rows in self._rows.items() if key in wanted}
            for key in self._progress([key for key in wanted if key not in self._rows], tr("Reading the gallery")):
                self._rows[key] = _as_rows(engine.encoder, wanted[key], people.samples(wanted[key].key))
            every_row = [row for rows in self._rows.values() for row in rows]
            self._tradeoffs = _tradeoffs(engine.matcher, every_row, self._progress)
        about = tr(
            "This gallery: {some:,} of {all:,} people, each sample against the others. Samples of one sitting are more "
            "alike than those of later visits, so expect more genuine visitors to be refused than this shows.",
            some=len(wanted),
            all=people.count(),
        )
        return Study(about, self._tradeoffs)

    def past_decisions(self) -> PastDecisions:
        self._gallery.require(Permission.VIEW)
        return PastDecisions.of(self._gallery.store.attempts.scored(self._models.engine.matcher.digest))


def _as_rows(encoder: Encoder, person: Person, stored: Sequence[StoredSample]) -> list[EncodedRow]:
    """Each sample is in one row, and a row is never compared with itself."""
    first = [one for trait in Trait for one in [each for each in stored if each.trait is trait][:MOST_ROWS_EACH]]
    embeddings = by_trait(embed_stored(encoder, first))
    parts = [
        {trait: each[place] for trait, each in embeddings.items() if place < len(each)}
        for place in range(MOST_ROWS_EACH)
    ]
    return [EncodedRow(Row(0, person.id, "", dict.fromkeys(part, Path())), part) for part in parts if part]


def _shown(traits: Subset) -> list[Subset]:
    return list(dict.fromkeys([traits, *((trait,) for trait in traits)])) if traits else []


def _tradeoffs(matcher: Matcher, encoded: Sequence[EncodedRow], progress: Progress) -> dict[Subset, Tradeoff]:
    """For the fused code and for each trait, where there are pairs of both kinds."""
    found = {}
    for subset in _shown(subset_of(trait for item in encoded for trait in item.row.images)):
        rows = [
            replace(item, embeddings={trait: one for trait, one in item.embeddings.items() if trait in subset})
            for item in encoded
            if item.row.images.keys() & subset
        ]
        distances, _ = compare_all(matcher, rows, progress)
        genuine, impostor = split_pairs(distances, people_of([item.row for item in rows]))
        if len(genuine) and len(impostor):
            found[subset] = Tradeoff.of(Curve.of(genuine, impostor), len(genuine), len(impostor))
    return found
