"""Which models a gallery decides with, and re-encoding when they change."""

import json
import shutil
from contextlib import nullcontext

import pytest
from helpers import options, shots

from station.desk import Desk
from station.errors import AccessError, ModelError
from station.support import assets
from station.synthetic.people import CAST

ONE, TWO, NEW = CAST[:3]
CALIBRATION = "calibration-builtin.json"


def edited(folder, **changes):
    folder.mkdir(exist_ok=True)
    (folder / CALIBRATION).write_text(json.dumps(json.loads((assets.MODELS / CALIBRATION).read_text()) | changes))
    return folder


@pytest.fixture
def other_models(tmp_path):
    return edited(tmp_path / "models", face_weight=0.4321)


@pytest.fixture
def lax_models(tmp_path, matcher):
    tails = {subset: [[-5, 0.01]] for subset in matcher.calibration.tails}
    return edited(tmp_path / "lax", tails=tails, face_minimum=1)


def test_an_edited_calibration_decides_nothing_until_an_administrator_takes_it(desk, operator_desk, lax_models):
    with Desk(operator_desk.session, lax_models) as lax:
        for act in (
            lambda: lax.verify(ONE.id, **NEW.visit(9)),
            lambda: lax.identify(**NEW.visit(9)),
            lambda: lax.enroll(ONE.id, consent=True, **shots(NEW)),
        ):
            with pytest.raises(ModelError, match="not the ones that the gallery uses"):
                act()
        with pytest.raises(AccessError):
            lax.admin.use_models()
    assert [one["decision"] for one in desk.attempts()] == ["refused"] * 2


def test_an_administrator_changes_the_models_by_command_and_it_is_audited(station, desk, gallery, drawn, other_models):
    command, verify = ["--gallery", gallery, "--models", other_models], ["verify", ONE.id, *options(drawn, ONE, shot=4)]
    assert [station(*command, *each)[0] for each in (verify, ["models", "use", "builtin"], verify)] == [2, 0, 0]
    assert [one["detail"][:21] for one in desk.admin.audit() if one["action"] == "change models"] == [
        "builtin from a folder"
    ]


def test_other_models_re_encode_the_visitor_first_and_are_never_undone_by_another_desk(desk, session, other_models):
    old, begun = desk.engine.matcher.digest, desk._models.index()
    with Desk(session, other_models) as changed:
        changed.admin.use_models()
        new = changed.engine.matcher.digest
        assert changed.verify(ONE.id, **ONE.visit(9)).matched
        assert [person.model for person in changed.people()] == [new, old]
        assert not changed.gallery.people.templates(changed.person(TWO.id).key, new)
        assert changed.identify(**TWO.visit(9)).person == TWO.id
    for act in (lambda: desk.identify(**TWO.visit(9)), lambda: begun.refresh(desk.progress)):
        with pytest.raises(ModelError):
            act()
    assert [person.model for person in desk.people()] == [new, new]


def test_re_encoding_resumes_where_it_was_interrupted(session, other_models):
    offered = []

    def interrupted(items, _description):
        offered.append(len(items))
        yield items[0]
        raise KeyboardInterrupt

    with Desk(session, other_models, interrupted) as desk:
        desk.admin.use_models()
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                desk.refresh()
        desk.refresh()
    assert offered == [2, 1]


@pytest.mark.parametrize(("release", "takes_over"), [("99.0", True), (None, True), ("0.0.1", False)])
def test_a_later_releases_weights_take_over_for_good(desk, operator_desk, tmp_path, monkeypatch, release, takes_over):
    shipped = edited(shutil.copytree(assets.MODELS, tmp_path / "release"), face_weight=0.4321)
    with monkeypatch.context() as patch:
        patch.setattr(assets, "MODELS", shipped)
        if release:
            patch.setattr("station.desk.pinning.version", lambda _: release)
        with Desk(operator_desk.session) as other, nullcontext() if takes_over else pytest.raises(ModelError):
            assert other.identify(**ONE.visit(9)).matched
    with pytest.raises(ModelError) if takes_over else nullcontext():
        desk.refresh()
    assert [one["action"] for one in desk.admin.audit()].count("change models") == takes_over


def test_a_gallery_without_a_pin_takes_no_folder_from_an_operator(desk, operator_desk, session, other_models):
    desk.gallery.store.db.run("DELETE FROM pins WHERE name = 'models'")
    with Desk(operator_desk.session, other_models) as changed:
        with pytest.raises(ModelError):
            changed.refresh()
        with Desk(session, changed.engines) as administrators:
            administrators.refresh()
        assert changed.verify(ONE.id, **ONE.visit(9)).matched
