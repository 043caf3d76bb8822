"""Large galleries for the benchmarks: generated people with random templates and no samples."""

import numpy as np

from station.mdhnd.hashing import BITS
from station.mdhnd.templates import TEMPLATE
from station.traits import Trait, subsets

PASSPHRASE = "for the benchmark"


def fill(desk, total, attempts=False):
    people, random = desk.gallery.people, np.random.default_rng(total)
    model, consent, first = desk.engine.matcher.digest, desk.take_consent(), people.count()
    template = np.ones((), TEMPLATE)
    usual = desk.gallery.db.value("PRAGMA cache_size")
    desk.gallery.db.run("PRAGMA cache_size = -3000000")
    with desk.gallery.db.transaction():
        for number in range(first, total):
            template["positions"] = np.sort(random.permutation(BITS)[: template["positions"].size])
            template["offset"] = random.integers(0, 256, template["offset"].shape)
            key = people.create(f"{total}-{number:07}", consent)
            people.set_name(key, f"Generated person {random.integers(10**9)}")
            people.set_templates(key, model, dict.fromkeys(subsets(Trait), template.tobytes()))
            counts = {"traits": "face+left+right", "samples": '{"face": 1, "left": 1, "right": 1}'}
            desk.gallery.db.update("people", key, counts)
            if attempts:
                entry = {"account": "admin", "kind": "verify", "source": "camera", "person": key, "tries": 1}
                scores = {"distance": random.uniform(0.1, 0.28), "threshold": 0.29, "needed_fmr": 1e-9, "model": model}
                desk.gallery.attempts.add(entry | scores | {"traits": counts["traits"], "decision": "match"})
    desk.gallery.db.run(f"PRAGMA cache_size = {usual}")
