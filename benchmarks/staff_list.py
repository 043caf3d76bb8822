"""The CPU time that importing a staff list without photos takes, week after week, on made-up rows."""

import argparse
import time
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

from station.desk import Desk

HEADER = ("Employee ID", "First Name", "Last Name", "Department", "End Date", "Status")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("rows", type=int, nargs="+")
arguments = parser.parse_args()


def saved(path: Path, rows: int, leavers: int) -> Path:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(HEADER)
    for number in range(rows):
        status = "Leaver" if number < leavers else "Active"
        sheet.append((f"{number:06}", "Zoë", f"Example {number}", "Stores", date(2066, 6, 30), status))
    book.save(path)
    return path


for rows in arguments.rows:
    with (
        TemporaryDirectory() as folder,
        Desk.create(Path(folder, "g.db"), passphrase="only for this run", pack="builtin") as desk,
    ):
        first, later = saved(Path(folder, "1.xlsx"), rows, 0), saved(Path(folder, "2.xlsx"), rows, rows // 10)
        steps = {"dry run": first, "first import": first, "the same again": first, "a tenth have left": later}
        for step, path in steps.items():
            began = time.process_time()
            report = desk.import_people(path, dry_run=step == "dry run")
            print(f"{rows} rows, {step}: {time.process_time() - began:.2f} s. {report.summary}", flush=True)
