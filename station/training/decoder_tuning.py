"""Recipe, and step 3 for the desk's decoder: it learns from genuine probes of anchored templates."""

import numpy as np
import torch
from torch import Tensor

from station.capture.manifest import read_manifest
from station.domain.traits import Trait, subsets
from station.mdhnd.calibration import Calibration
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.scoring import DECODER_REACH, Scorer
from station.mdhnd.staged import as_likelihoods
from station.mdhnd.templates import bits
from station.papers.mdhnd.network import TraitNetworks
from station.papers.mdhnd.variants import PACK
from station.pipeline.encoder import Encoder
from station.runtime import networks
from station.runtime.model_files import CALIBRATION, ModelFiles
from station.support.arrays import Array
from station.support.progress import silent
from station.training.cohort import Cohort, read_cohort
from station.training.loop import Random, RecipeFolders, log
from station.training.stages import Stage, Trainer, parameter_groups
from station.training.step3 import cross_entropy
from station.training.virtual_people import write_manifest

STEPS, RATE, BATCH = 100, 0.02, 12
MOST_WORDS = 300
_MOST_TEMPLATES = 400


def train(space: RecipeFolders, steps: int) -> None:
    files, nets = ModelFiles(space.models), TraitNetworks()
    nets.iris = networks.load(nets.iris, files.path("iris-cnn.safetensors"))
    calibration = Calibration.load(files.path(CALIBRATION.format(pack=PACK)))
    scorer, encoder = Scorer(files, calibration.face_weight), Encoder(files, PACK)
    words = [
        anchored_words(scorer, read_cohort(name, encoder, read_manifest(path), silent).turned_alike(nets))
        for name, path in (("training", write_manifest(space)), ("validation", space.data / "validation.csv"))
    ]
    decoder = networks.load(AdaptiveDecoder(), files.path("decoder.safetensors")).requires_grad_()
    log.info("%s", tune(Trainer(space.work, steps / STEPS, cautious=True), decoder, *words))
    networks.save(decoder, space.models / "decoder.safetensors")


def anchored_words(scorer: Scorer, cohort: Cohort) -> Array:
    """Genuine probes of one-sample templates that the decoder is asked about, and the algebraic one cannot restore.

    Each is turned into a noisy copy of the zero codeword. If there are none, the noisiest probe stands in.
    """
    faces, eyes = (one.cpu().numpy()[:, None] for one in cohort.paired())
    random, subjects, words, distances = np.random.default_rng(0), cohort.subjects, [], []
    hashes = {Trait.FACE: scorer.hash(Trait.FACE, faces), Trait.LEFT: scorer.hash(Trait.LEFT, eyes)}
    for enrolled in random.permutation(len(subjects))[:_MOST_TEMPLATES]:
        others = [row for row in np.flatnonzero(subjects == subjects[enrolled]) if row != enrolled]
        probes = [{trait: each[row] for trait, each in hashes.items()} for row in others[:8]]
        for subset in subsets(hashes):
            template = scorer.template({trait: [hashes[trait][enrolled]] for trait in subset}, subset)[None]
            scores, signs = scorer.scores(template, probes, subset), 1 - 2.0 * bits(template["codeword"][0])
            words += [signs * scorer.word(template, probes, scores, 0, column) for column in range(len(probes))]
            distances += list(scores.soft[0])
    noisy = np.array(words, np.float32)
    errors = (noisy < 0).sum(axis=1)
    wanted = (errors > scorer.decoder.code.corrects) & (np.array(distances) < DECODER_REACH)
    return random.permutation(noisy[wanted]) if wanted.any() else noisy[None, errors.argmax()]


def tune(trainer: Trainer, decoder: AdaptiveDecoder, words: Array, held_out: Array) -> Stage:
    def loss(random: Random, _: float) -> Tensor:
        beliefs = decoder(networks.tensor(as_likelihoods(words[random.choice(len(words), BATCH)])))
        return cross_entropy(beliefs, torch.zeros_like(beliefs[0]))

    def error() -> float:
        return float(decoder.decode(held_out[:MOST_WORDS]).any(axis=1).mean())

    steps, groups = trainer.scaled(STEPS), parameter_groups({decoder: RATE})
    return trainer.run("decoder on biometric codes", decoder, loss, error, steps=steps, groups=groups)
