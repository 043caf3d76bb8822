"""Whom a visitor's pass admits, and with which decoder.

Each run of three of a person's rows makes a pass. Their next three rows, or as many as they have, are its tries, and
every row of the other people is a stranger's try. A sample that is not encoded, or that the quality gate refuses, is
left out of a pass and loses a try. A pass that is left without a trait loses all its tries.

Decoding every stranger would take hours. So every holder is decoded, and of the others every word with few enough
doubts, and the nearest of each kind whatever they have. A doubt is a wrong bit among a word's 376 strongest.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import FACE_ALONE, Trait, eyes_of, in_words, subset_of, subsets, traits_label
from station.evaluation.pairs import encode_rows
from station.mdhnd.codes import DESK_CODE
from station.mdhnd.commitment import commit, noisy_codeword, stretches
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import typical
from station.mdhnd.soft_decoding import hard, ordered_statistics
from station.pipeline.encoder import Encoder
from station.runtime import networks
from station.runtime.model_files import ModelFiles
from station.training.lists import members

TRIES = 3
MOST_DOUBTS, NEAREST = 10, 30
# Many strangers' faces beside the holder's two eyes are worth decoding, so only one in so many is tried.
FACE_STRIDE = 16

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--cache", type=Path, help="folder that keeps each list's embeddings between runs")
parser.add_argument("--samples", type=int, default=3, help="how many rows make a pass, if not three")
arguments = parser.parse_args()
SAMPLES = arguments.samples
files = ModelFiles(arguments.models)
matcher, encoder = Matcher(files, arguments.pack), Encoder(files, arguments.pack)
scorer, code = matcher.scorer, matcher.scorer.decoder.code
DECODERS = {
    "hard algebraic": lambda words: code.decode(hard(words))[0],
    "ordered statistics": lambda words: ordered_statistics(code, words, words),
    "all stages, weights at 1": networks.for_inference(AdaptiveDecoder.untrained(DESK_CODE)).decode,
    "whole decoder": scorer.decoder.decode,
}


def hashed_rows(manifest, rows):
    """For each row, the hashes of the samples that pass the quality gate."""
    cached = arguments.cache and arguments.cache / f"{manifest.stem}-{matcher.digest[:12]}.npz"
    if cached and cached.exists():
        usable = np.load(cached)
    else:
        usable = {
            f"{row} {trait}": embedding
            for row, item in enumerate(encode_rows(encoder, rows, tuple(Trait)))
            for trait, embedding in item.embeddings.items()
            if trait not in item.refusals
        }
        if cached:
            np.savez(cached, **usable)
    return [
        {trait: scorer.hash(trait, usable[f"{row} {trait}"]) for trait in Trait if f"{row} {trait}" in usable}
        for row in range(len(rows))
    ]


def stacked(probes, trait):
    """Rows×turns×4096, with each bit's values together in memory. A row without the trait has NaN."""
    lost = np.full_like(next(probe[trait] for probe in probes if trait in probe), np.nan)
    return np.asfortranarray([probe.get(trait, lost) for probe in probes])


def doubts_of(words, codewords):
    sizes = np.abs(words)
    weakest = np.partition(sizes, -DESK_CODE.message, axis=1)[:, [-DESK_CODE.message]]
    return ((hard(words) != codewords) & (sizes >= weakest)).sum(axis=1)


def recovered(decode, trials):
    """Which of some pairs of a word and its codeword are decoded rightly, and each one's doubts."""
    words, codewords = map(np.array, zip(*trials, strict=True))
    return (decode(words) == codewords).all(axis=1), doubts_of(words, codewords)


class Impostors:
    """The trials of one kind, of which only the words worth decoding are kept."""

    def __init__(self):
        self.count, self._near = 0, []

    def add(self, words, codeword):
        self.count += len(words)
        doubts = doubts_of(words, codeword)
        self._near += [(doubts[row], words[row].copy(), codeword) for row in self._worthwhile(doubts)]
        self._near = [self._near[row] for row in self._worthwhile(np.array([trial[0] for trial in self._near]))]

    def decoded(self):
        return recovered(scorer.decoder.decode, [trial[1:] for trial in self._near])

    @staticmethod
    def _worthwhile(doubts):
        return doubts.argsort()[: max(NEAREST, (doubts <= MOST_DOUBTS).sum())]


def trials_of(probes, stacks, people, subset):
    """The holders' usable tries, the pass of each, the counts of both, and the impostors by the traits swapped."""
    own, passes, counts, impostors = [], [], Counter(), defaultdict(Impostors)
    whole = np.array([set(subset) <= set(probe) for probe in probes])
    for rows in members(people):
        for turn in range(len(rows) if len(rows) > SAMPLES else 0):
            run, tries = np.split(np.roll(rows, -turn)[: SAMPLES + TRIES], [SAMPLES])
            counts.update(passes=1, tries=len(tries))
            hashes = {trait: [probes[row][trait] for row in run if trait in probes[row]] for trait in subset}
            if not all(hashes.values()):
                continue
            commitment = commit(hashes, code)
            # The mean of the samples has no wrong bit, so it gives the codeword away.
            codeword = hard(noisy_codeword(commitment, {trait: typical(hashes[trait])[None] for trait in subset}))
            assert commitment.is_codeword(codeword)
            words, tries = noisy_codeword(commitment, stacks), tries[whole[tries]]
            own += [(word, codeword) for word in words[tries]]
            passes += [counts["passes"]] * len(tries)
            strangers = words[whole & (people != people[rows[0]])]
            impostors[subset].add(strangers, codeword)
            for part in dict.fromkeys([eyes_of(subset), *((trait,) for trait in subset)]):
                if part and part != subset and len(tries):
                    mixed = words[np.resize(tries, len(strangers))]
                    for trait in part:
                        mixed[:, stretches(subset)[trait]] = strangers[:, stretches(subset)[trait]]
                    stride = FACE_STRIDE if part == FACE_ALONE and len(subset) == len(Trait) else 1
                    impostors[part].add(mixed[counts["passes"] % stride :: stride], codeword)
    return own, np.array(passes), counts, impostors


def measure(manifest, tables):
    rows = read_manifest(manifest)
    probes, people = hashed_rows(manifest, rows), np.array([row.person for row in rows])
    stacks = {trait: stacked(probes, trait) for trait in subset_of(trait for probe in probes for trait in probe)}
    for subset in subsets(stacks):
        own, passes, counts, impostors = trials_of(probes, stacks, people, subset)
        start, cells = [f"`{manifest.stem}`", traits_label(subset)], []
        for decode in DECODERS.values():
            admitted, doubts = recovered(decode, own)
            cells.append(f"{(~admitted).sum()} / {len(set(passes[admitted])) / counts['passes']:.1%}")
        lost = f"{counts['tries'] - len(own)} / {counts['passes'] - len(set(passes))}"
        tables["holders"].append([*start, counts["passes"], counts["tries"], lost, *cells, doubts[admitted].max()])
        for part, trials in impostors.items():
            admitted, doubts = trials.decoded()
            cells = [admitted.sum(), trials.count, len(admitted), doubts.min(), doubts[admitted].max(initial=0)]
            tables["impostors"].append([*start, "all" if part == subset else in_words(part), *cells])


HEADINGS = {
    "holders": "list | traits | passes | tries | tries lost / passes that lost all | "
    + " | ".join(f"{name}: tries refused / holders admitted" for name in DECODERS)
    + " | most doubts recovered",
    "impostors": "list | traits | the stranger's | admitted | trials | decoded | fewest doubts | most doubts recovered",
}
tables = defaultdict(list)
for manifest in arguments.manifests:
    measure(manifest, tables)
for name, lines in tables.items():
    print(f"\n| {HEADINGS[name]} |")
    for cells in lines:
        print("|", " | ".join(map(str, cells)), "|")
