"""Error rates for a supervisor to review: from the shipped calibration, the gallery, or a manifest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from station.capture.manifest import Row, read_manifest
from station.desk.api import Desk
from station.desk.stored import by_trait, embed_stored
from station.domain.traits import Subset, Trait, from_key, subset_of
from station.errors import InputError
from station.evaluation.pairs import EncodedRow, compare_all, encode_rows
from station.evaluation.rates import Curve, people_of, split_pairs
from station.evaluation.report import MAX_ROWS
from station.evaluation.tradeoff import GRID, Study, Tradeoff
from station.papers.classic.curves import SHOWN, validation_curves
from station.runtime.model_files import CALIBRATION
from station.support import assets
from station.support.language import tr

# Comparing grows with the square of these, so a larger gallery is sampled.
MOST_PEOPLE, MOST_ROWS_EACH = 200, 3


def shipped(desk: Desk) -> Study:
    tradeoffs = {}
    for name, curve in desk.engine.matcher.calibration.curves.items():
        fmr, fnmr = (np.interp(GRID, curve["thresholds"], curve[rate]) for rate in ("fmr", "fnmr"))
        tradeoffs[from_key(name)] = Tradeoff(fmr, fnmr, *map(int, curve["pairs"]))
    files, shown = desk.engine.files, {subset: tradeoffs[subset] for subset in _shown(tuple(Trait))}
    if files.path(CALIBRATION.format(pack=desk.engine.pack)).parent != assets.MODELS:
        return Study(tr("The calibration in {path}, on the people it was fitted to.", path=files.folder), shown)
    about = tr(
        "Shipped calibration: virtual people, each a face from press photographs joined to another person's eyes, "
        "enrolled from one sample. The default threshold was chosen on them."
    )
    return Study(about, shown, {name: (SHOWN[name][1], curve) for name, curve in validation_curves(files).items()})


def of_manifest(desk: Desk, path: Path) -> Study:
    rows = read_manifest(path)
    if len(rows) > MAX_ROWS:
        raise InputError(tr("{path} has more than {most:,} rows. Split it.", path=path, most=MAX_ROWS))
    encoded = encode_rows(desk.engine.encoder, rows, tuple(Trait), desk.progress)
    about = tr(
        "{name}: {people:,} people, each row enrolled alone. Unusable images, counted as errors: {failed:,}.",
        name=path.name,
        people=len({row.person for row in rows}),
        failed=sum(len(item.failures) for item in encoded),
    )
    return Study(about, _tradeoffs(desk, encoded))


class GalleryStudy:
    """Keeps the embeddings of those it has seen, so that a new enrolment costs only its own."""

    def __init__(self) -> None:
        self._rows: dict[object, list[EncodedRow]] = {}
        self._study: Study | None = None

    def __call__(self, desk: Desk) -> Study:
        engine, people = desk.engine, desk.gallery.people
        wanted = {(one.key, one.revision, engine.pack): one for one in people.sampled(MOST_PEOPLE)}
        if self._study is None or wanted.keys() != self._rows.keys():
            self._study, self._rows = None, {key: rows for key, rows in self._rows.items() if key in wanted}
            for key in desk.progress([key for key in wanted if key not in self._rows], tr("Reading the gallery")):
                stored = people.samples(wanted[key].key)
                first = [one for trait in Trait for one in [s for s in stored if s.trait is trait][:MOST_ROWS_EACH]]
                embeddings = by_trait(embed_stored(engine.encoder, first))
                # Each sample is in one row, and a row is never compared with itself.
                parts = [
                    {trait: each[turn] for trait, each in embeddings.items() if turn < len(each)}
                    for turn in range(MOST_ROWS_EACH)
                ]
                self._rows[key] = [
                    EncodedRow(Row(0, wanted[key].id, "", dict.fromkeys(part, Path())), part) for part in parts if part
                ]
            self._study = Study("", _tradeoffs(desk, [row for rows in self._rows.values() for row in rows]))
        about = tr(
            "This gallery: {some:,} of {all:,} people, each sample against the others. Samples of one sitting are more "
            "alike than those of later visits, so expect more genuine visitors to be refused than this shows.",
            some=len(wanted),
            all=people.count(),
        )
        return replace(self._study, about=about)


def _shown(traits: Subset) -> list[Subset]:
    return list(dict.fromkeys([traits, *((trait,) for trait in traits)])) if traits else []


def _tradeoffs(desk: Desk, encoded: Sequence[EncodedRow]) -> dict[Subset, Tradeoff]:
    """For the fused code and for each trait, where there are pairs of both kinds."""
    found = {}
    for subset in _shown(subset_of(trait for item in encoded for trait in item.row.images)):
        rows = [
            replace(item, embeddings={trait: one for trait, one in item.embeddings.items() if trait in subset})
            for item in encoded
            if item.row.images.keys() & subset
        ]
        distances, _ = compare_all(desk.engine.matcher, rows, 0, desk.progress)
        genuine, impostor = split_pairs(distances, people_of([item.row for item in rows]))
        if len(genuine) and len(impostor):
            found[subset] = Tradeoff.of(Curve.of(genuine, impostor), len(genuine), len(impostor))
    return found
