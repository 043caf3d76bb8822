"""Error rates on every test list, through `station evaluate`, as rows of a Markdown table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

FUSED = ("test-desk", "test-wild", "test-hard", "test-paper")
RUNS = [
    *((name, "face,left,right", pack) for pack in ("opencv", "builtin") for name in FUSED),
    *((name, "face", pack) for pack in ("opencv", "builtin") for name in FUSED),
    *((name, "left,right", "builtin") for name in FUSED[:3]),
    *((f"test-iris-{sensor}", "left", "builtin") for sensor in ("interval", "iitd", "lamp")),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="folder with the test lists")
data = parser.parse_args().data

print("| list | traits | pack | EER | FNMR at FMR 1e-4 | FMR at default | FNMR at default | not encoded | gated |")
print("|---" * 9 + "|")
for name, traits, pack in RUNS:
    command = ["evaluate", data / f"{name}.csv", "--traits", traits, "--pack", pack, "--json"]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "station", *command]))
    cells = [
        f"`{name}`",
        ", ".join(report["traits"]),
        f"`{pack}`" if "face" in traits else "either",
        f"{report['eer']:.2%}",
        f"{report['fnmr_at_fmr']['0.0001']:.2%}",
        f"{round(report['fmr'] * report['impostor_pairs'])} of {report['impostor_pairs']:,}",
        f"{report['fnmr']:.2%}",
        f"{report['failed_to_encode']} of {report['images']:,}",
        f"{report['refused_by_quality'] / report['images']:.1%}",
    ]
    print("|", " | ".join(cells), "|", flush=True)
