"""Nothing leaves the machine, and no other program's files are left on it."""

import os
import subprocess
import sys

import pytest

from station.domain.traits import Trait

BY_COMMAND = "import station.cli; station.cli.main()"
BY_API = """
import os, sys
from station.desk import Desk
with Desk.open(sys.argv[2], passphrase=os.environ["STATION_PASSPHRASE"]) as desk:
    assert desk.verify(sys.argv[4], face=sys.argv[6], left=sys.argv[8], right=sys.argv[10]).matched
"""


def bare_environment(home):
    # ONNX Runtime also keeps quiet where a variable tells it of a CI service, so only the needed ones are passed on.
    needed = ("PATH", "PYTHONPATH", "SYSTEMROOT", "STATION_PASSPHRASE", "OMP_NUM_THREADS")
    homes = dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA", "TMPDIR"), str(home))
    return {name: os.environ[name] for name in needed if name in os.environ} | homes


@pytest.mark.parametrize("program", [BY_COMMAND, BY_API], ids=["command", "API"])
def test_a_visit_leaves_a_fresh_home_folder_empty(program, gallery, drawn, tmp_path):
    (home := tmp_path / "home").mkdir()
    images = [part for trait in Trait for part in (f"--{trait}", drawn / "drawn-01" / f"{trait}-4.png")]
    command = [sys.executable, "-c", program, "--gallery", gallery, "verify", "drawn-01", *images]
    subprocess.run(command, env=bare_environment(home), check=True)
    assert list(home.rglob("*")) == []


def test_the_hub_clients_telemetry_is_off(tmp_path):
    program = "import station, huggingface_hub.constants as hub; print(hub.HF_HUB_DISABLE_TELEMETRY)"
    assert subprocess.check_output([sys.executable, "-c", program], env=bare_environment(tmp_path)).strip() == b"True"
