"""How often each decoder restores the exact codeword of an anchored template.

Each row of a list is a genuine probe of a template made from the person's next row, or next three. A probe with no
trait to compare counts as lost. As at the desk, the soft decoders skip probes beyond their reach. Every row of the
other people is an impostor; the nearest of those are decoded whatever their distance.
"""

import argparse
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

from station.capture.manifest import read_manifest
from station.domain.packs import PACKS
from station.domain.traits import Trait, key, subset_of
from station.evaluation.pairs import encode_rows
from station.mdhnd.codes import DESK_CODE
from station.mdhnd.decoder import AdaptiveDecoder
from station.mdhnd.matcher import Matcher
from station.mdhnd.scoring import DECODER_REACH
from station.mdhnd.soft_decoding import hard, ordered_statistics
from station.mdhnd.templates import bits
from station.pipeline.encoder import Encoder
from station.runtime import networks
from station.runtime.model_files import ModelFiles
from station.training.lists import members

NEAREST = 200


def by_traits(rows):
    return members(np.array([key(subset_of(rows[row])) for row in sorted(rows)]))


def trials(scorer, probes, people, samples):
    """For genuine probes and for the nearest impostors: distance, word and codeword. And the count of impostors."""
    enrolled = {}
    for rows in members(people):
        for turn, row in enumerate(rows):
            chosen = [probes[one] for one in np.roll(rows, -turn - 1)[:samples]]
            enrolled[row] = {trait: each for trait in Trait if (each := [one[trait] for one in chosen if trait in one])}
    genuine, impostors, compared = [], [], 0
    for rows, columns in product(by_traits(enrolled), by_traits(dict(enumerate(probes)))):
        if not (subset := subset_of(enrolled[rows[0]].keys() & probes[columns[0]].keys())):
            continue
        templates = np.stack([scorer.template(enrolled[row], subset) for row in rows])
        group = [probes[column] for column in columns]
        scores, strangers = scorer.scores(templates, group, subset), people[rows, None] != people[columns]
        compared += strangers.sum()
        limit = np.sort(scores.soft[strangers])[:NEAREST].max(initial=DECODER_REACH)
        for found, pairs in ((genuine, rows[:, None] == columns), (impostors, strangers & (scores.soft <= limit))):
            for row, column in np.argwhere(pairs):
                word = scorer.word(templates, group, scores, row, column)
                found.append((scores.soft[row, column], word, bits(templates["codeword"][row])))
    return *([np.array(column) for column in zip(*each, strict=True)] for each in (genuine, impostors)), compared


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifests", type=Path, nargs="+")
parser.add_argument("--pack", choices=PACKS, required=True)
parser.add_argument("--models", type=Path, help="folder with the opencv pack")
parser.add_argument("--untuned", type=Path, required=True, help="the decoder's weights after the Gaussian channel")
parser.add_argument("--tuned", type=Path, required=True, help="the same after tuning on biometric codes")
arguments = parser.parse_args()

files = ModelFiles(arguments.models)
scorer = Matcher(files, arguments.pack).scorer
code = scorer.decoder.code
decoders = {
    "algebraic": lambda words: code.decode(hard(words))[0],
    "ordered statistics": lambda words: ordered_statistics(code, words, words),
    "weights at 1": networks.for_inference(AdaptiveDecoder.untrained(DESK_CODE)).decode,
    "untuned": networks.load(AdaptiveDecoder(), arguments.untuned).decode,
    "tuned": networks.load(AdaptiveDecoder(), arguments.tuned).decode,
}
print("| list | pack | samples | probes |", " | ".join(decoders), "| impostors recovered | their fewest wrong bits |")
for manifest in arguments.manifests:
    encoded = encode_rows(Encoder(files, arguments.pack), read_manifest(manifest), tuple(Trait))
    probes, people = [item.probe(scorer) for item in encoded], np.array([item.row.person for item in encoded])
    for samples in (3, 1):
        (distances, words, codewords), (_, strange, theirs), compared = trials(scorer, probes, people, samples)
        found, forged = Counter(), np.zeros(len(strange), bool)
        for name, decode in decoders.items():
            tried = distances < (np.inf if name == "algebraic" else DECODER_REACH)
            found[name] = (decode(words[tried]) == codewords[tried]).all(axis=1).sum()
            forged |= (decode(strange) == theirs).all(axis=1)
        cells = [f"`{manifest.stem}`", f"`{arguments.pack}`", samples, len(probes)]
        cells += [f"{found[name] / len(probes):.1%}" for name in decoders]
        cells += [f"{forged.sum()} of {compared:,}", (hard(strange) != theirs).sum(axis=1).min()]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
