"""Large galleries for the benchmarks: generated people with random hashes, and with no samples or crops."""

from itertools import count

import numpy as np

from station.domain.people import SKETCH, Person
from station.domain.traits import Trait, subsets
from station.mdhnd import sketches
from station.support import clock
from station.support.arrays import slices
from station.training.graphs import GRAPHS

PASSPHRASE = "for the benchmark"


class Crowd:
    """Each number stands for one person, whose hashes are a random mixture of those of some examples."""

    def __init__(self, matcher, examples=None):
        """With `examples`, real embeddings of each trait, the hashes are normal with the same second moments."""
        examples = examples or {trait: np.eye(*GRAPHS[f"hashing-{trait}"].inputs[0]) for trait in Trait}
        self._scorer = matcher.scorer
        self._parts = {trait: self._scorer.hash(trait, each) / len(each) ** 0.5 for trait, each in examples.items()}

    def sketches(self, numbers):
        hashes = self._hashes(numbers, sketches.BITS)
        return {SKETCH: np.stack([sketches.sketch(hashes[trait]) for trait in Trait], axis=1)}

    def templates(self, numbers):
        hashes = self._hashes(numbers)
        return {subset: self._scorer.anchor(hashes, subset) for subset in subsets(Trait)}

    def _hashes(self, numbers, bits=None):
        randoms = [np.random.default_rng(number) for number in numbers]
        return {
            trait: np.array([random.standard_normal(len(parts), np.float32) for random in randoms]) @ parts[:, :bits]
            for trait, parts in self._parts.items()
        }


def fill(desk, total, attempts=False, crowd=None, templates=True):
    """An id ends with the person's number. Without `templates` people have only their sketches, which is far faster."""
    people, random = desk.gallery.people, np.random.default_rng(total)
    matcher, consent, first = desk.engine.matcher, desk.take_consent(), people.count()
    crowd = crowd or Crowd(matcher)
    # Keys in rising order, since random ones make a large gallery many times slower to write.
    keys = count(int(random.integers(2**32)), 2**62 // total - 2**32)
    for part in slices(total - first, 2000):
        numbers = range(first, total)[part]
        records = crowd.sketches(numbers) | (crowd.templates(numbers) if templates else {})
        with desk.gallery.transaction():
            for row, number in enumerate(numbers):
                key, name = next(keys), f"Generated person {random.integers(10**9)}"
                people.put(Person(f"{total}-{number:07}", consent, name, samples=dict.fromkeys(Trait, 1), key=key))
                people.set_templates(key, matcher.digest, {name: each[row].tobytes() for name, each in records.items()})
                if attempts:
                    entry = {"account": "admin", "kind": "verify", "source": "camera", "person": key, "tries": 1}
                    entry |= {"traits": "face+left+right", "decision": "match", "model": matcher.digest}
                    scores = {"distance": random.uniform(0.1, 0.28), "threshold": 0.29, "needed_fmr": 1e-9}
                    desk.gallery.store.attempts.add({"at": clock.stamp()} | entry | scores)
