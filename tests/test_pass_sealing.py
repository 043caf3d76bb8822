import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest

from station.domain.traits import Trait, subsets
from station.errors import InputError
from station.gallery.crypto import Secrets, new_key
from station.gallery.pass_sealing import OtherWeightsError, PassContents, open_pass, seal_pass
from station.support import clock

SECRETS, WEIGHTS = Secrets(new_key(), new_key()), "ab" * 32
UNTIL = datetime(2040, 5, 6, 23, 59, 59, tzinfo=timezone(timedelta(hours=9)))
CONTENTS = PassContents(2**62, UNTIL, tuple(Trait), os.urandom(336))
BOX = seal_pass(SECRETS, CONTENTS, WEIGHTS)


def test_an_operator_opens_what_an_administrator_sealed():
    for traits in subsets(Trait):
        contents = replace(CONTENTS, traits=traits)
        box = seal_pass(SECRETS, contents, WEIGHTS)

        assert open_pass(replace(SECRETS, audit=b""), box, WEIGHTS) == contents
        assert len(box) == 382


def test_two_sealings_share_nothing_with_each_other_or_with_the_helper_data():
    other = seal_pass(SECRETS, CONTENTS, WEIGHTS)
    pieces = [BOX[start : start + 6] for start in range(len(BOX) - 5)]

    assert not [piece for piece in pieces if piece in other or piece in CONTENTS.helper_data]


def test_any_changed_lost_or_added_byte_is_refused():
    changed = [BOX[:place] + bytes([BOX[place] ^ 1 << place % 8]) + BOX[place + 1 :] for place in range(len(BOX))]
    for box in [*changed, *(BOX[:length] for length in range(len(BOX))), BOX + b"\0"]:
        with pytest.raises(InputError, match="damaged, was changed"):
            open_pass(SECRETS, box, WEIGHTS)


def test_the_pass_of_another_gallery_is_refused():
    with pytest.raises(InputError, match="another gallery's"):
        open_pass(Secrets(new_key(), SECRETS.audit), BOX, WEIGHTS)


def test_other_weights_and_other_formats_are_refused_by_name(monkeypatch):
    with pytest.raises(OtherWeightsError, match=f"Pass {CONTENTS.number} was made with other weights") as refusal:
        open_pass(SECRETS, BOX, "cd" * 32)
    assert refusal.value.number == CONTENTS.number

    monkeypatch.setattr("station.gallery.pass_sealing.PASS_FORMAT", 2)
    with pytest.raises(OtherWeightsError):
        open_pass(SECRETS, BOX, WEIGHTS)


def test_a_pass_ends_at_its_time(later):
    contents = replace(CONTENTS, until=clock.now() + timedelta(hours=1))
    opened = open_pass(SECRETS, seal_pass(SECRETS, contents, WEIGHTS), WEIGHTS)

    assert not opened.ended
    later(hours=1, seconds=1)
    assert opened.ended


@pytest.mark.parametrize("year", [27, 1969, 2207])
def test_a_mistyped_year_is_refused(year):
    with pytest.raises(InputError, match=f"the year {year}"):
        seal_pass(SECRETS, replace(CONTENTS, until=datetime(year, 1, 1, tzinfo=UTC)), WEIGHTS)
