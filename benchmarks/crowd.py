"""Large galleries for the benchmarks: generated people with random embeddings and no samples."""

from itertools import count
from unittest.mock import patch

import numpy as np

from station.domain.people import SKETCH
from station.domain.traits import Trait, subsets
from station.mdhnd.sketches import sketch
from station.runtime.own import GRAPHS
from station.support.arrays import slices

PASSPHRASE = "for the benchmark"


def fill(desk, total, attempts=False, examples=None):
    """With `examples`, real embeddings of each trait, the generated ones are normal with the same second moments."""
    db, people, random = desk.gallery.db, desk.gallery.people, np.random.default_rng(total)
    matcher, consent, first = desk.engine.matcher, desk.take_consent(), people.count()
    examples = examples or {trait: np.eye(*GRAPHS[f"hashing-{trait}"].inputs[0]) for trait in Trait}
    roots = {
        trait: np.linalg.qr(each / len(each) ** 0.5, mode="r").astype(np.float32) for trait, each in examples.items()
    }
    counts = {"traits": "face+left+right", "samples": '{"face": 1, "left": 1, "right": 1}'}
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
        with db.transaction(), patch("secrets.randbits", lambda _: next(keys)):
            for row, number in enumerate(numbers):
                key = people.create(f"{total}-{number:07}", consent)
                people.set_name(key, f"Generated person {random.integers(10**9)}")
                people.set_templates(key, matcher.digest, {name: each[row].tobytes() for name, each in records.items()})
                db.update("people", key, counts)
                if attempts:
                    entry = {"account": "admin", "kind": "verify", "source": "camera", "person": key, "tries": 1}
                    entry |= {"traits": counts["traits"], "decision": "match", "model": matcher.digest}
                    scores = {"distance": random.uniform(0.1, 0.28), "threshold": 0.29, "needed_fmr": 1e-9}
                    desk.gallery.attempts.add(entry | scores)
