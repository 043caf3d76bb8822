import shutil

import numpy as np
import pytest

from station.domain.packs import PACKS
from station.domain.thresholds import DEFAULT_FMR, threshold_for
from station.domain.traits import Trait, key, subsets
from station.errors import ModelError
from station.mdhnd.calibration import Calibration
from station.mdhnd.decision import decide
from station.mdhnd.matcher import Matcher
from station.mdhnd.templates import bits
from station.pipeline.iris.strip import Strip
from station.runtime.model_files import ModelFiles
from station.support import assets
from station.synthetic.people import CAST
from station.training.calibration import fit_tail


@pytest.fixture(scope="module")
def hashed(encoder, matcher):
    def hashes(person, shot):
        images = person.visit(shot)
        return {trait: matcher.scorer.hash(trait, encoder.read(trait, images[trait]).embedding) for trait in Trait}

    return hashes(CAST[0], 1), hashes(CAST[0], 2), hashes(CAST[1], 1)


def references(matcher, probe):
    return {part: one[None] for part, one in matcher.templates({trait: [probe[trait]] for trait in probe}).items()}


@pytest.mark.parametrize("subset", subsets(Trait), ids=key)
def test_every_subset_tells_the_person_from_a_stranger(matcher, hashed, subset):
    enrolled, again, stranger = hashed
    comparison = matcher.compare(references(matcher, enrolled), [enrolled, again, stranger], subset)

    # A drawn face is discounted as a little odd, so it need not be nearest to itself.
    assert subset == (Trait.FACE,) or comparison.distances.fused[0, 0] < comparison.distances.fused[0, 1]
    assert comparison.distances.fused[0, :2].max() < comparison.distances.fused[0, 2]
    assert decide(comparison.distances, matcher.rule()).accepted.tolist() == [[True, True, False]]
    assert comparison.recovered.tolist() == [[True, True, False]]


def test_each_template_has_its_own_codeword_and_the_same_distances(matcher, hashed):
    first, second, every = references(matcher, hashed[0]), references(matcher, hashed[0]), tuple(Trait)

    assert matcher.scorer.decoder.code.decode(bits(first[every]["codeword"]))[1].all()
    assert (first[every]["codeword"] != second[every]["codeword"]).any()
    distances = [matcher.compare(one, hashed, every).distances.fused for one in (first, second)]
    np.testing.assert_array_equal(*distances)


@pytest.mark.parametrize("pack", PACKS)
def test_the_shipped_calibration_belongs_to_the_shipped_weights(pack):
    calibration = Calibration.load(assets.MODELS / f"calibration-{pack}.json")
    assert calibration.weights == ModelFiles().digest(pack)
    assert set(calibration.tails) == {key(subset) for subset in subsets(Trait)}


def test_weights_without_their_calibration_decide_nothing(tmp_path):
    changed = shutil.copy(assets.MODELS / "iris-cnn.safetensors", tmp_path)
    with open(changed, "r+b") as file:  # noqa: PTH123
        file.seek(-2, 2)
        file.write(b"\x01\x02")
    with pytest.raises(ModelError, match="other weights"):
        Matcher(ModelFiles(tmp_path), "builtin")


def test_the_models_fit_their_budget():
    assert sum(path.stat().st_size for path in assets.MODELS.iterdir()) < 30_000_000


def test_the_tail_fit_follows_the_near_side_only():
    strengths = np.random.default_rng(0).normal(0.1, 0.2, 200_000)
    assert fit_tail((1 - np.tanh(np.maximum(strengths, 0.1))) / 2) == pytest.approx((0.1, 0.2), abs=0.01)


def test_two_half_covered_eyes_count_for_less_but_one_does_not(encoder, matcher):
    sample = encoder.read(Trait.LEFT, CAST[0].photograph(Trait.LEFT, 1))
    lower_half = Strip(sample.strip.pixels, sample.strip.mask & (np.arange(512) < 256))
    covered = encoder.eyes._embed(lower_half)[0]
    size = (lower_half.mask.mean() / 0.7) ** 0.5
    assert np.linalg.norm(covered, axis=1) == pytest.approx(size, abs=1e-3)

    scorer, left = matcher.scorer, (Trait.LEFT,)
    probes = [{Trait.LEFT: scorer.hash(Trait.LEFT, one)} for one in (covered, covered / size)]
    templates = np.stack([scorer.template({Trait.LEFT: [probe[Trait.LEFT]]}, left) for probe in probes])
    agreement = 1 - 2 * scorer.scores(templates, probes, left).soft
    np.testing.assert_allclose(agreement / agreement[1, 1], [[size, 1], [1, 1]], atol=2e-3)


@pytest.mark.parametrize("pack", PACKS)
def test_one_eyes_threshold_lies_past_what_the_train_lists_strangers_reach(pack):
    calibration = Calibration.load(assets.MODELS / f"calibration-{pack}.json")
    agreement_of_one_pair_in_100_000 = 0.298
    raw = np.array([[(1 - agreement_of_one_pair_in_100_000) / 2]])
    assert calibration.distances(raw, (Trait.LEFT,), np.ones(1, int)) > threshold_for(DEFAULT_FMR)
