import cv2
import numpy as np
import pytest
import torch
from torch import nn

from station.runtime import networks
from station.training import loop
from station.training.iris_labels import circles_of


class Killed(Exception):
    pass


def trained(checkpoint, killed_at=None, errors=None):
    torch.manual_seed(0)
    model, seen = networks.placed(nn.Sequential(networks.ConvNorm(2, 3), nn.Dropout())), []

    def loss(random, done):
        if done == killed_at:
            raise Killed
        return (model(networks.tensor(random.standard_normal((4, 2, 5, 5)))) - 1).square().mean()

    def error():
        seen.append(model[0].conv.weight.clone())
        return next(errors) if errors else 0

    loop.fit(model, loss, error, checkpoint, steps=20, rate=0.05, validations=4)
    return model[0].conv.weight, seen


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(Killed):
        trained(tmp_path / "killed.ckpt", killed_at=0.6)
    resumed, validations = trained(tmp_path / "killed.ckpt")

    assert len(validations) == 2
    torch.testing.assert_close(resumed, trained(tmp_path / "whole.ckpt")[0])


def test_the_weights_kept_are_those_that_validated_best(tmp_path):
    kept, seen = trained(tmp_path / "run.ckpt", errors=iter([0.5, 0.1, 0.3, 0.4]))
    assert [torch.equal(kept, weights) for weights in seen] == [False, True, False, False]


def test_circles_are_recovered_from_a_mask_under_a_lid():
    mask = cv2.circle(np.zeros((240, 320), np.uint8), (160, 120), 100, 1, cv2.FILLED)
    cv2.circle(mask, (163, 122), 40, 0, cv2.FILLED)
    mask[:90] = 0
    pupil, limbus = circles_of(mask > 0)
    assert (pupil.x, pupil.y, pupil.radius) == pytest.approx((163, 122, 40), abs=1.5)
    assert (limbus.x, limbus.y, limbus.radius) == pytest.approx((160, 120, 100), abs=1.5)
