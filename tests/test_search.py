import threading

import numpy as np
import pytest
from helpers import shots

from station.desk import Desk
from station.domain.people import SKETCH, Person
from station.domain.policy import Policy
from station.domain.traits import Trait, subsets
from station.mdhnd import scan, sketches
from station.mdhnd.sketches import Sketches, sketch
from station.support import cores
from station.synthetic.people import CAST

EVERY = tuple(Trait)


@pytest.mark.parametrize("people", [40, 1000, 250_001])
def test_the_scan_finds_those_who_differ_least_at_each_traits_best_turn(people):
    random = np.random.default_rng(people)
    words = [random.integers(2**64, size=(4, people + 9), dtype=np.uint64) for _ in range(2)]
    codes = [random.integers(2**64, size=(turns, 4), dtype=np.uint64) for turns in (1, 5)]
    least = [
        np.bitwise_count(own[:, :people] ^ turns[..., None]).sum(axis=1).min(axis=0)
        for own, turns in zip(words, codes, strict=True)
    ]
    expected = least[0] + 3 * least[1]

    scan.add_differences(words, codes, [0.25, 0.75], counts := np.zeros(people, np.uint16))
    found = scan.least_different(counts, 30)
    assert len(set(found)) == 30
    assert sorted(expected[found]) == sorted(expected)[:30]


def crowd(desk, count):
    """Strangers with real templates and sketches, of random embeddings."""
    random, matcher, people = np.random.default_rng(0), desk.engine.matcher, desk.gallery.people
    sizes = {trait: 128 if trait is Trait.FACE else 1024 for trait in Trait}
    hashes = {
        trait: matcher.scorer.hash(trait, random.normal(0, size**-0.5, (count, size))) for trait, size in sizes.items()
    }
    records = {subset: matcher.scorer.anchor(hashes, subset) for subset in subsets(Trait)}
    records[SKETCH] = np.stack([sketch(hashes[trait]) for trait in Trait], axis=1)
    with desk.gallery.transaction():
        for row in range(count):
            people.put(person := Person(f"stranger-{row}", desk.take_consent(), samples=dict.fromkeys(Trait, 1)))
            people.set_templates(
                person.key, matcher.digest, {name: each[row].tobytes() for name, each in records.items()}
            )


def test_a_search_of_a_crowd_finds_the_person_on_every_subset_and_no_stranger(desk):
    crowd(desk, 3 * sketches.CANDIDATES)
    desk.admin.change(policy=Policy.ANY)
    own, other = ({trait: desk.capture(trait, image) for trait, image in CAST[n].visit(5).items()} for n in (1, 2))
    for subset in subsets(Trait):
        probe = {trait: desk.engine.matcher.scorer.hash(trait, own[trait].embedding) for trait in subset}
        assert next(iter(desk._models.index().shortlist(probe, Policy.ANY))) == CAST[1].id
    assert (desk.identify(**own).person, desk.identify(**other).person) == (CAST[1].id, None)


def test_the_index_follows_what_another_program_changes(desk, session):
    face, left = (Trait.FACE,), (Trait.FACE, Trait.LEFT)
    assert desk._models.index().enrolments() == {EVERY: 2}
    with Desk(session, desk.engines) as elsewhere:
        elsewhere.enroll("new", consent=True, **shots(CAST[2], "face"))
        assert desk._models.index().enrolments() == {EVERY: 2, face: 1}
        elsewhere.enroll("new", consent=True, **shots(CAST[2], "face", "left"))
        assert desk._models.index().enrolments() == {EVERY: 2, left: 1}
        assert desk.identify(**CAST[2].visit(5)).person == "new"
        elsewhere.erase("new")
        elsewhere.enroll("newer", consent=True, **shots(CAST[3], "face"))
        assert desk._models.index().enrolments() == {EVERY: 2, face: 1}


def test_removing_sketches_keeps_the_others_with_their_keys():
    hashes, held = np.random.default_rng(1).standard_normal((6, 4096), np.float32), Sketches((Trait.FACE,), 0)
    held.add(np.arange(10, 16), sketch(hashes).tobytes())
    held.remove(np.array([10, 14, 15, 99]))
    assert held.count == 3
    assert [held.nearest({Trait.FACE: hashes[[row]]}, {Trait.FACE: 1})[0][0] for row in (1, 2, 3)] == [11, 12, 13]


def test_work_side_by_side_keeps_its_order_and_stops_at_the_first_failure(monkeypatch):
    monkeypatch.setattr(cores, "COUNT", 3)
    begun, results = [], []

    def inverse(number):
        begun.append(number)
        return 12 // number

    with pytest.raises(ZeroDivisionError):
        results.extend(cores.parallel_map(inverse, range(4, -1000, -1)))
    assert results == [3, 4, 6, 12]
    assert len(begun) < 15
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("cores")]


def test_a_person_without_samples_is_not_taken_for_damage(desk, monkeypatch):
    desk.records.register("registered")
    index, person = desk._models.index(), desk.gallery.person("registered")
    assert index.templates(person.key) == {}

    # As when the last sample is removed after re-encoding has listed the person.
    monkeypatch.setattr(desk.gallery.people, "outdated", lambda _: [person.key])
    assert desk.identify(**CAST[1].visit(5)).person == CAST[1].id


def test_who_is_passed_over_as_hopeless_follows_the_rate(desk, monkeypatch):
    index, matcher, eye = desk._models.index(), desk.engine.matcher, (Trait.LEFT,)
    keys = np.array([person.key for person in desk.people()])
    monkeypatch.setattr(sketches.Sketches, "nearest", lambda *_: (keys, np.array([0.23, 0.2])))
    probe, rules = dict.fromkeys(eye), [matcher.rule(1e-2), matcher.rule(), matcher.rule(people=10**6)]
    assert [len(index.shortlist(probe, Policy.ANY, rule=rule)) for rule in rules] == [2, 2, 1]

    least = matcher.calibration.least_agreement(eye, threshold := matcher.rule().threshold)
    distances = matcher.calibration.distances(np.full((5, 1), (1 - least) / 2), eye, np.arange(1, 6))
    assert distances.min() == pytest.approx(threshold, abs=1e-5)
