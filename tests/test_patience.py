from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from station.desk.live import PATIENCE_SECONDS, LiveCapture
from station.domain.liveness import Turn
from station.domain.traits import Trait
from station.pipeline.session import Guidance


@pytest.mark.parametrize(("turn", "runs_out"), [(None, True), (Turn.LEFT, False)])
def test_patience_does_not_run_out_during_a_slow_visitors_challenge(monkeypatch, turn, runs_out):
    now = 0
    monkeypatch.setattr("station.desk.live.time", SimpleNamespace(monotonic=lambda: now))
    capture = LiveCapture(Mock(offer=lambda _: Guidance(Trait.FACE, turn=turn)), Mock())
    capture.want({Trait.FACE: 1}, 2, {}, PATIENCE_SECONDS)
    now = PATIENCE_SECONDS - 1
    capture.step()
    now += 2
    assert capture.overdue is runs_out
