import numpy as np
import pytest

from station.domain.traits import FACE_ALONE, Trait, eyes_of, key, subsets
from station.errors import EnrolmentError, InputError
from station.mdhnd.commitment import Commitment, check_offered, commit, noisy_codeword, offered, recover, stretches
from station.mdhnd.soft_decoding import hard
from station.mdhnd.templates import BITS
from station.synthetic.people import CAST

EVERY = tuple(Trait)
TURNS = 21


@pytest.fixture(scope="module")
def decoder(matcher):
    return matcher.scorer.decoder


def gaussian_person(seed):
    random = np.random.default_rng(seed)
    return {trait: random.standard_normal((1 if trait is Trait.FACE else TURNS, BITS), np.float32) for trait in Trait}


def again(person, agreement, seed=99):
    noise = gaussian_person(seed)
    return {trait: agreement * person[trait] + (1 - agreement**2) ** 0.5 * noise[trait] for trait in person}


def committed(person, decoder, traits=EVERY):
    return commit({trait: [person[trait]] for trait in traits}, decoder.code)


def test_a_drawn_holder_is_admitted_and_a_drawn_stranger_is_not(encoder, matcher, decoder):
    def probe(person, shot):
        images = person.visit(shot)
        return {trait: matcher.scorer.hash(trait, encoder.read(trait, images[trait]).embedding) for trait in Trait}

    *samples, later = (probe(CAST[0], shot) for shot in range(4))
    stranger = probe(CAST[1], 0)
    for traits in offered("builtin"):
        made = commit({trait: [sample[trait] for sample in samples] for trait in traits}, decoder.code)
        carried = Commitment.from_bytes(traits, made.to_bytes())

        assert recover(carried, later, decoder).recovered
        assert recover(carried, stranger, decoder).wrong is None
        assert not recover(carried, stranger | {Trait.FACE: later[Trait.FACE]}, decoder).recovered


@pytest.mark.parametrize("traits", subsets(Trait), ids=key)
def test_no_trait_is_carried_by_the_others_even_when_they_are_perfect(decoder, traits):
    holder, stranger = gaussian_person(0), gaussian_person(1)
    made = committed(holder, decoder, traits)

    assert recover(made, holder, decoder).recovered
    assert all(span.stop - span.start > len(decoder.code.parity_checks) for span in stretches(traits).values())
    for trait in traits:
        assert not recover(made, holder | {trait: stranger[trait]}, decoder).recovered


def test_the_wrong_bits_are_those_whose_signs_changed_and_are_too_many_for_hard_decoding(decoder):
    holder = gaussian_person(0)
    made, probe = committed(holder, decoder), again(holder, 0.68)
    wrong = recover(made, probe, decoder).wrong

    assert np.array_equal(wrong, hard(noisy_codeword(made, probe)) != hard(noisy_codeword(made, holder)))
    assert wrong.sum() > decoder.code.corrects


def test_each_eye_is_found_at_its_own_turn(decoder):
    holder = gaussian_person(0)
    probe = again(holder, 0.75)
    turned = {eye: np.roll(probe[eye], turns, axis=0) for eye, turns in zip(eyes_of(Trait), (10, -7), strict=True)}

    assert recover(committed(holder, decoder), probe | turned, decoder).recovered


def test_every_commitment_has_a_fresh_codeword_and_does_not_hold_it(decoder):
    holder = gaussian_person(0)
    first, second = committed(holder, decoder), committed(holder, decoder)
    codeword = hard(noisy_codeword(first, holder))

    assert first.is_codeword(codeword) and not second.is_codeword(codeword)
    assert np.packbits(codeword).tobytes()[:8] not in first.to_bytes()
    assert not decoder.code.decode(first.offset[None])[1].any()
    assert {len(committed(holder, decoder, traits).to_bytes()) for traits in subsets(Trait)} == {336}


def test_a_probe_must_have_every_trait_of_the_pass(decoder):
    holder = gaussian_person(0)
    with pytest.raises(InputError, match="also needs the left eye and right eye"):
        recover(committed(holder, decoder), {Trait.FACE: holder[Trait.FACE]}, decoder)


def test_a_face_alone_is_offered_only_by_the_pack_that_tells_faces_apart():
    check_offered(FACE_ALONE, "opencv")
    check_offered(EVERY, "builtin")
    with pytest.raises(EnrolmentError, match="Add an eye"):
        check_offered(FACE_ALONE, "builtin")
    with pytest.raises(EnrolmentError, match="needs samples"):
        check_offered((), "opencv")
