"""Large galleries for the benchmarks: generated people with random embeddings and no samples."""

from itertools import count

import numpy as np

from station.domain.people import SKETCH, Person
from station.domain.traits import Trait, subsets
from station.mdhnd.sketches import sketch
from station.support import clock
from station.support.arrays import slices
from station.training.graphs import GRAPHS

PASSPHRASE = "for the benchmark"


def fill(desk, total, attempts=False, examples=None):
    """With `examples`, real embeddings of each trait, the generated ones are normal with the same second moments."""
    people, random = desk.gallery.people, np.random.default_rng(total)
    matcher, consent, first = desk.engine.matcher, desk.take_consent(), people.count()
    examples = examples or {trait: np.eye(*GRAPHS[f"hashing-{trait}"].inputs[0]) for trait in Trait}
    roots = {
        trait: np.linalg.qr(each / len(each) ** 0.5, mode="r").astype(np.float32) for trait, each in examples.items()
    }
    # Keys in rising order, since random ones make a large gallery many times slower to write.
    keys = count(int(random.integers(2**32)), 2**62 // total - 2**32)
    for part in slices(total - first, 2000):
        numbers = range(first, total)[part]
        hashes = {
            trait: matcher.scorer.hash(trait, random.standard_normal((len(numbers), len(root)), np.float32) @ root)
            for trait, root in roots.items()
        }
        records = {subset: matcher.scorer.anchor(hashes, subset) for subset in subsets(Trait)}
        records[SKETCH] = np.stack([sketch(hashes[trait]) for trait in Trait], axis=1)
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
