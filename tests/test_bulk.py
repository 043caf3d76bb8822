import numpy as np
import pytest

from station.capture.images import iris_record
from station.domain.traits import Trait
from station.errors import InputError
from station.synthetic.people import CAST


def test_an_iso_record_is_read_and_split_by_the_side_that_it_names(engines, tmp_path):
    engine, path, eye = engines["builtin"], tmp_path / "eye.iso", CAST[0].photograph(Trait.RIGHT, 1)
    path.write_bytes(iris_record(eye, Trait.RIGHT))

    np.testing.assert_equal(engine.split(path), {Trait.RIGHT: eye})
    assert engine.capture(Trait.RIGHT, path).origin == engine.capture(Trait.RIGHT, eye).origin
    with pytest.raises(InputError, match="record of the right eye"):
        engine.capture(Trait.LEFT, path)
