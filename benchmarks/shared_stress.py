"""Eight desk processes at once on one shared gallery, and its server killed fifty times in mid-work.

It starts a server of its own, on loopback and with fsync on, and ends with an error if any promise is broken.
"""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from cluster import Cluster
from desk_rounds import kill_repeatedly, work_at_once
from helpers import PASSPHRASE

from station.desk import Desk

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--desks", type=int, default=8)
    parser.add_argument("--kills", type=int, default=50)
    arguments = parser.parse_args()
    with Cluster(fsync="on", log_statement="all") as cluster:
        with Desk.create(cluster.new_database(), passphrase=PASSPHRASE, desk="Office", pack="builtin") as desk:
            for (step, outcome), times in work_at_once(desk, arguments.desks).items():
                print(f"{step}: {outcome} × {times}")
            print(f"The audit log is whole: {desk.admin.check_audit()} entries.")
        with Desk.create(cluster.new_database(), passphrase=PASSPHRASE, desk="Office", pack="builtin") as desk:
            states = kill_repeatedly(cluster, desk.session, arguments.kills)
            print(f"After {arguments.kills} kills, people by their last confirmed state: {dict(states)}")
            print(
                f"The audit log is whole: {desk.admin.check_audit()} entries. No name or id is in the server's files."
            )
