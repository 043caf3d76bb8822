"""Error rates for a supervisor to review: from the shipped calibration, the gallery, or a list of images."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.desk.models import GalleryModels
from station.desk.stored import by_trait, embed_stored
from station.domain.accounts import Permission
from station.domain.listings import Excerpt, PeopleFilter
from station.domain.people import Person, StoredSample
from station.domain.settings import FMR_RANGE
from station.domain.thresholds import threshold_for
from station.domain.traits import Subset, Trait, from_key, subset_of
from station.errors import InputError
from station.evaluation.intervals import Trials
from station.evaluation.pairs import EncodedRow, compare_all, encode_rows
from station.evaluation.rates import Curve, people_of, split_pairs
from station.evaluation.report import MAX_ROWS
from station.evaluation.tradeoff import GRID, ClosePair, PastDecisions, Study, Tradeoff
from station.gallery.gallery import Gallery
from station.mdhnd.matcher import Matcher
from station.pipeline.encoder import Encoder
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support import assets
from station.support.arrays import Array
from station.support.language import tr
from station.support.progress import Progress

# Comparing grows with the square of these, so a larger gallery is sampled.
MOST_PEOPLE, MOST_ROWS_EACH = 200, 3
# What finds the changes of the threshold in the audit log.
THRESHOLD_ENTRIES = "fmr = "
_CHANGE = re.compile(rf"{THRESHOLD_ENTRIES}(\S+) \(was (\S+)\)")

ClassicCurves = Callable[[ModelFiles], Mapping[str, tuple[Subset, Curve]]]


@dataclass(frozen=True)
class ThresholdChange:
    """From one false match rate to another."""

    old: float
    new: float
    at: str
    account: str
    reason: str

    @classmethod
    def first_of(cls, entries: Sequence[Mapping[str, Any]]) -> ThresholdChange | None:
        """Among entries of the audit log."""
        for entry in entries:
            if entry["action"] == "change setting" and (found := _CHANGE.match(entry["detail"])):
                return cls(float(found[2]), float(found[1]), entry["at"], entry["account"], entry["note"] or "")
        return None


class Review:
    def __init__(self, gallery: Gallery, models: GalleryModels, progress: Progress) -> None:
        self._gallery, self._models, self._progress = gallery, models, progress
        # The embeddings of those who were studied, so that a new enrolment costs only its own.
        self._rows: dict[object, list[EncodedRow]] = {}
        self._study: Study | None = None

    def shipped(self, classic_curves: ClassicCurves = lambda _: {}) -> Study:
        self._gallery.require(Permission.VIEW)
        engine, tradeoffs = self._models.engine, {}
        for name, curve in engine.matcher.calibration.curves.items():
            fmr, fnmr = (np.interp(GRID, curve["thresholds"], curve[rate]) for rate in ("fmr", "fnmr"))
            genuine, impostor = map(int, curve["pairs"])
            tradeoffs[from_key(name)] = Tradeoff(fmr, fnmr, genuine, impostor, Trials.behind(genuine, impostor))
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
        return replace(_studied(self._models.engine.matcher, encoded, self._progress), about=about)

    def of_gallery(self) -> Study:
        self._gallery.require(Permission.VIEW)
        engine, people = self._models.engine, self._gallery.people
        # Keys are random, so the first by key are a fair sample.
        chosen = people.listed(PeopleFilter(consenting=True), Excerpt("key", limit=MOST_PEOPLE))
        wanted = {(one.key, one.revision, engine.pack): one for one in chosen}
        if self._study is None or wanted.keys() != self._rows.keys():
            self._study, self._rows = None, {key: rows for key, rows in self._rows.items() if key in wanted}
            for key in self._progress([key for key in wanted if key not in self._rows], tr("Reading the gallery")):
                self._rows[key] = _as_rows(engine.encoder, wanted[key], people.samples(wanted[key].key))
            every_row = [row for rows in self._rows.values() for row in rows]
            self._study = _studied(engine.matcher, every_row, self._progress)
        about = tr(
            "This gallery: {some:,} people with samples, each sample against the others. Samples of one sitting are "
            "more alike than those of later visits, so expect more genuine visitors to be refused than this shows.",
            some=len(wanted),
        )
        if left_out := people.count(PeopleFilter(consenting=True)) - len(wanted):
            about += " " + tr("Another {count:,} were left out at random, and not compared.", count=left_out)
        # Looked up each time, as an id or a name may have been corrected since.
        who = {str(person.key): person.who for person in chosen}
        named = [replace(pair, one=who[pair.one], other=who[pair.other]) for pair in self._study.close_pairs]
        return replace(self._study, about=about, close_pairs=named)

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
    return [EncodedRow(Row(0, str(person.key), "", dict.fromkeys(part, Path())), part) for part in parts if part]


def _shown(traits: Subset) -> list[Subset]:
    return list(dict.fromkeys([traits, *((trait,) for trait in traits)])) if traits else []


def _studied(matcher: Matcher, encoded: Sequence[EncodedRow], progress: Progress) -> Study:
    """For the fused code and for each trait, where there are pairs of both kinds."""
    tradeoffs, close = {}, list[ClosePair]()
    for subset in _shown(subset_of(trait for item in encoded for trait in item.row.images)):
        rows = [
            replace(item, embeddings={trait: one for trait, one in item.embeddings.items() if trait in subset})
            for item in encoded
            if item.row.images.keys() & subset
        ]
        distances, _ = compare_all(matcher, rows, progress)
        people = people_of([item.row for item in rows])
        genuine, impostor = split_pairs(distances, people)
        if len(genuine) and len(impostor):
            curve, trials = Curve.of(genuine, impostor), Trials.of(distances, people)
            tradeoffs[subset] = Tradeoff.of(curve, len(genuine), len(impostor), trials)
        close += _close_pairs(distances, people, rows)
    nearest: dict[frozenset[str], ClosePair] = {}
    for pair in sorted(close, key=lambda pair: pair.distance):
        nearest.setdefault(frozenset((pair.one, pair.other)), pair)
    return Study("", tradeoffs, close_pairs=list(nearest.values()))


def _close_pairs(distances: Array, people: Array, rows: Sequence[EncodedRow]) -> list[ClosePair]:
    places = np.argwhere((distances <= threshold_for(FMR_RANGE[1])) & (people[:, None] != people))
    return [
        ClosePair(
            rows[one].row.person,
            rows[other].row.person,
            subset_of(rows[one].embeddings.keys() & rows[other].embeddings.keys()),
            float(distances[one, other]),
        )
        for one, other in places
    ]
