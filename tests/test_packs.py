import json
import shutil
import threading

import cv2
import pytest
from helpers import PASSPHRASE, shots

from station.desk import Desk
from station.domain.packs import PACKS
from station.domain.traits import Trait
from station.errors import ModelError
from station.pipeline.encoder import Encoder
from station.runtime import model_files
from station.runtime.model_files import YUNET, ModelFiles
from station.synthetic.people import CAST


def test_a_new_gallery_takes_opencv_from_a_folder(opencv_models, tmp_path):
    with Desk.create(tmp_path / "g.db", opencv_models, passphrase=PASSPHRASE) as desk:
        assert desk.settings.pack == "opencv"


def test_a_new_gallery_takes_opencv_from_the_hub(opencv_models, monkeypatch):
    asked = []

    def download(repository, name, **_):
        asked.append(repository)
        return opencv_models / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert ModelFiles().default_pack() == "opencv"
    assert asked == ["opencv/face_detection_yunet", "opencv/face_recognition_sface"]


def test_a_hub_that_never_answers_leaves_builtin(monkeypatch):
    answered = threading.Event()

    def download(*_, **__):
        answered.wait()
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr(model_files, "PATIENCE_SECONDS", 0.2)
    assert ModelFiles().default_pack() == "builtin"
    answered.set()


def test_a_file_with_the_wrong_digest_is_refused(tmp_path):
    (tmp_path / YUNET.name).write_bytes(b"something else")
    with pytest.raises(ModelError, match="SHA-256"):
        Desk.create(tmp_path / "g.db", tmp_path, passphrase=PASSPHRASE)


def test_changing_the_pack_keeps_everybody_and_is_never_undone_by_itself(station, gallery, opencv_models, drawn):
    visit = [part for trait in Trait for part in (f"--{trait}", drawn / "drawn-02" / f"{trait}-4.png")]
    assert station("--gallery", gallery, "--models", opencv_models, "models", "use", "opencv")[0] == 0
    found = station("--gallery", gallery, "--models", opencv_models, "identify", *visit, "--json")[1]
    assert json.loads(found)["person"] == "drawn-02"

    status, _, error = station("--gallery", gallery, "identify", *visit)
    assert (status, "Cannot fetch" in error) == (2, True)
    assert station("--gallery", gallery, "models", "use", "builtin")[0] == 0
    assert station("--gallery", gallery, "identify", *visit)[0] == 0


def test_a_change_of_pack_elsewhere_never_mixes_the_packs(session, opencv_models):
    with Desk(session, opencv_models) as desk, Desk(session, desk.engines) as elsewhere:
        desk.enroll("new", consent=True, **shots(CAST[2], "face"))
        before = desk.capture("face", CAST[2].photograph(Trait.FACE, 9))
        elsewhere.admin.change(pack="opencv")
        assert desk.verify("new", face=before).matched
        assert desk.person("new").model == desk.engines["opencv"].matcher.digest
        assert desk.enroll("new", consent=True, **shots(CAST[2], "face")).samples == {Trait.FACE: 1}


def test_damaged_weights_are_refused(tmp_path):
    shutil.copy(ModelFiles().path("iris-cnn.safetensors"), tmp_path / "iris-segmenter.safetensors")
    with pytest.raises(ModelError, match="damaged"):
        Encoder(ModelFiles(tmp_path), "builtin").load()


def test_the_builtin_detector_finds_one_face_in_every_frame_of_the_clips(open_samples, encoder):
    counts = []
    for clip in sorted((open_samples / "clips").iterdir()):
        video = cv2.VideoCapture(str(clip))
        while (frame := video.read()[1]) is not None:
            counts.append(len(encoder.faces.detect(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))))
    assert set(counts) == {1}


@pytest.mark.parametrize("pack", PACKS)
def test_real_faces_from_one_studio_never_match_a_stranger(open_samples, pack, station, tmp_path, request):
    folder = ["--models", request.getfixturevalue("opencv_models")] if pack == "opencv" else []
    rows = [f"{path.name[:3]},{path}" for path in sorted((open_samples / "faces").glob("*.jpg"))]
    (tmp_path / "m.csv").write_text("\n".join(["person,face", *rows]))
    report = json.loads(station(*folder, "evaluate", tmp_path / "m.csv", "--pack", pack, "--json")[1])

    assert (report["failed_to_encode"], report["refused_by_quality"], report["fmr"]) == (0, 0, 0)
    assert report["fnmr"] <= {"opencv": 0, "builtin": 0.4}[pack]
