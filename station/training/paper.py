"""The paper's three steps, for any of its variants."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial

import torch
from torch import Tensor, nn

from station.mdhnd.codes import Code
from station.mdhnd.decoder import CyclicDecoder
from station.papers.mdhnd.network import DeepHash, JointLayers
from station.papers.mdhnd.variants import Decoding, Fusion, Variant, decoder_part, hash_part, joint_part
from station.runtime import networks
from station.training import step2
from station.training.cohort import Cohort
from station.training.gaussian import learn_channel
from station.training.run import Notes, Run
from station.training.step1 import hashing_error, learn_hash
from station.training.step3 import learn_jointly

FROZEN_STEPS, END_TO_END_STEPS = 800, 30
RATE = 1e-3


def train_variants(run: Run, variants: Iterable[Variant]) -> None:
    """Write the weight files that the variants need. Variants share the parts that they have in common."""
    paper = _Paper(run, *(cohort.through(run.base_networks()) for cohort in run.cohorts))
    for variant in variants:
        code = variant.code
        for fusion in variant.fusions:
            run.part(hash_part(fusion, code), partial(paper.hash, fusion, code))
        if variant.decoding in (Decoding.UNTUNED, Decoding.JOINT, Decoding.CONVENTIONAL):
            run.part(decoder_part(code), partial(paper.decoder, code))
        if variant.decoding is Decoding.JOINT:
            run.part(joint_part(variant.fusions[0], code), partial(paper.joint, variant.fusions[0], code))


@dataclass(frozen=True)
class _Paper:
    """Step 1 learns from the `first` people, steps 2 and 3 from the `others`."""

    run: Run
    first: Cohort
    others: Cohort
    held_out: Cohort

    def hash(self, fusion: Fusion, code: Code) -> Notes:
        name, module = hash_part(fusion, code), networks.placed(DeepHash(fusion, code.length))
        module.networks = self.run.base_networks()
        initialise(module.layers, self.first)
        learn = partial(learn_hash, self.run.trainer, name, module.layers)

        def error(held_out: Cohort) -> float:
            return hashing_error(module.layers(*held_out.paired()), held_out)

        stages = [learn(None, self.first, lambda: error(self.held_out), steps=FROZEN_STEPS, rate=RATE)]
        if self.run.networks and fusion in (Fusion.FCA, Fusion.BLA):
            nets = module.networks
            tuned = learn(
                nets, self.first, lambda: error(self.held_out.through(nets)), steps=END_TO_END_STEPS, rate=RATE / 10
            )
            stages.append(tuned)
        with torch.no_grad():
            values = module.likelihoods(*self.others.paired()).cpu().numpy()
            module.reliability.fill_(step2.reliability(values, self.others.subjects))
        self.run.save(module, name)
        return {"stages": [asdict(stage) for stage in stages]}

    def decoder(self, code: Code) -> Notes:
        decoder, stage = learn_channel(self.run.trainer, code)
        self.run.save(decoder, decoder_part(code))
        return {"stages": [asdict(stage)]}

    def joint(self, fusion: Fusion, code: Code) -> Notes:
        name = joint_part(fusion, code)
        module = self.run.restored(DeepHash(fusion, code.length), hash_part(fusion, code))
        decoder = self.run.restored(CyclicDecoder(code), decoder_part(code))
        nets = module.networks if self.run.networks else None
        others, held_out = (cohort.through(nets) if nets else cohort for cohort in (self.others, self.held_out))
        with torch.no_grad():
            values = module.likelihoods(*others.paired()).cpu().numpy()
        labels, decoded = step2.ground_truth(decoder.code, values, others.subjects)
        stages = learn_jointly(self.run.trainer, name, module, nets, decoder, others, labels, held_out)
        self.run.save(nn.ModuleList([module, decoder]), name)
        return {"step2": asdict(decoded), "stages": [asdict(stage) for stage in stages]}


@torch.no_grad()
def initialise(layers: JointLayers, cohort: Cohort) -> None:
    """Each trait's principal components, then random rotations, so that training starts from a hash that works."""
    torch.manual_seed(0)
    for layer, embeddings in ((layers.face, cohort.faces.tensor), (layers.eye, cohort.eyes.tensor)):
        layer.weight.copy_(_components(embeddings, layer.out_features))
        layer.bias.copy_(-layer.weight @ embeddings.mean(dim=0))
    for layer in (layers.fusion, layers.hashing):
        nn.init.orthogonal_(layer.weight)
        nn.init.zeros_(layer.bias)


def _components(embeddings: Tensor, count: int) -> Tensor:
    return torch.linalg.eigh(embeddings.T.cov())[1][:, -count:].T
