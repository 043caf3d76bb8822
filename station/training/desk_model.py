"""The desk's own matcher, fitted to a site: its hashing layers, decoder and calibration, and perhaps its networks."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import torch
from torch import Tensor, nn

from station.capture.manifest import Row
from station.domain.packs import PACKS
from station.domain.traits import Trait, eyes_of
from station.evaluation.pairs import EncodedRow, desk_scores, encode_rows
from station.evaluation.report import summarise
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.hashing import HashingLayers
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import Scorer
from station.pipeline.encoder import Encoder
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.training.calibration import recalibrated
from station.training.cohort import Cohort
from station.training.decoder_tuning import anchored_words, tune
from station.training.run import Notes, Run
from station.training.step1 import hashing_error, learn_hash

FROZEN_STEPS, END_TO_END_STEPS = 200, 30
RATE = 2e-5


class _EitherSide(nn.Module):
    """The activations of a face with an eye as the left one, then as the right one. Sides behave alike."""

    def __init__(self, layers: HashingLayers, face_weight: float) -> None:
        super().__init__()
        self.layers, self._face_weight = layers, face_weight

    def forward(self, faces: Tensor, eyes: Tensor) -> Tensor:
        face = self._face_weight**0.5 * self.layers(Trait.FACE, faces)
        sides = [face + self.layers(side, eyes) for side in eyes_of(Trait)]
        return torch.cat(sides, dim=1) / (1 + self._face_weight) ** 0.5


def train_desk(run: Run, pack: str, held_out: Sequence[Row]) -> None:
    """The weights serve both packs, so each one at hand is calibrated and compared with the model it started from."""
    run = replace(run, trainer=replace(run.trainer, cautious=True))
    face_weight = Matcher(run.base, pack).calibration.face_weight
    run.part("hashing", partial(_hashing, run, face_weight))
    run.part("decoder", partial(_decoder, run, face_weight))
    for each in filter(run.base.at_hand, PACKS):
        run.part(f"calibration-{each}", partial(_calibration, run, each, held_out))


def is_worse(before: Notes, after: Notes) -> bool:
    """More false non-matches are forgiven only as the price of fewer false matches."""
    return after["eer"] > before["eer"] or (after["fmr"], after["fnmr"]) > (before["fmr"], before["fnmr"])


def _hashing(run: Run, face_weight: float) -> Notes:
    nets = run.base_networks()
    first, held_out = (cohort.turned_alike(nets) for cohort in run.cohorts[::2])
    layers = _EitherSide(run.from_base(HashingLayers(), "hashing"), face_weight)
    learn = partial(learn_hash, run.trainer, "hashing", layers)

    def error(cohort: Cohort) -> float:
        return hashing_error(layers(*cohort.paired()), cohort)

    stages = [learn(None, first, lambda: error(held_out), steps=FROZEN_STEPS, rate=RATE)]
    if run.networks:
        stages.append(learn(nets, first, lambda: error(held_out.through(nets)), steps=END_TO_END_STEPS, rate=RATE / 4))
        run.save(nets.face, "face-cnn")
        run.save(nets.iris, "iris-cnn")
    run.save(layers.layers, "hashing")
    return {"stages": [asdict(stage) for stage in stages]}


def _decoder(run: Run, face_weight: float) -> Notes:
    nets, scorer = run.base_networks(), Scorer(ModelFiles(run.models), face_weight)
    if run.networks:
        nets.face, nets.iris = run.restored(nets.face, "face-cnn"), run.restored(nets.iris, "iris-cnn")
    others, held_out = (
        anchored_words(scorer, cohort.turned_alike(nets).through(nets, faces=run.networks))
        for cohort in run.cohorts[1:]
    )
    decoder = run.from_base(AdaptiveDecoder(), "decoder")
    stage = tune(run.trainer, decoder, others, held_out)
    run.save(decoder, "decoder")
    return {"stages": [asdict(stage)]}


def _calibration(run: Run, pack: str, rows: Sequence[Row]) -> Notes:
    files, progress = ModelFiles(run.models), run.trainer.progress
    old_rows = encode_rows(Encoder(run.base, pack), rows, tuple(Trait), progress)
    new_rows = encode_rows(Encoder(files, pack), rows, tuple(Trait), progress) if run.networks else old_rows
    old = Matcher(run.base, pack)
    recalibrated(old, old_rows, files, pack, new_rows).save(run.models / CALIBRATION.format(pack=pack))

    def rates(matcher: Matcher, encoded: Sequence[EncodedRow]) -> Notes:
        report = summarise(rows, tuple(Trait), desk_scores(matcher, encoded, progress), pack).report
        return {name: getattr(report, name) for name in ("eer", "fmr", "fnmr", "genuine_pairs", "impostor_pairs")}

    before, after = rates(old, old_rows), rates(Matcher(files, pack), new_rows)
    return {"pack": pack, "before": before, "after": after, "worse": is_worse(before, after)}
