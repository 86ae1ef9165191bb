"""Files of the first release still open whole. Its program and driver wrote those in release/, in /tmp/curlew."""

import csv
import json
import re
import shlex
import shutil

from harness import TESTS
from test_driver import DriverTest

RELEASE = TESTS / "jobs" / "release"
STUDIES = ("weak", "strong", "throughput")


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def list_keys(value, path=()):
    """Each key with the type of its value, at any depth."""
    if isinstance(value, dict):
        return {key for name, part in value.items() for key in list_keys(part, (*path, name))}
    if isinstance(value, list):
        return {key for part in value for key in list_keys(part, path)}
    return {(path, type(value))}


class Release(DriverTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASE, self.folder, dirs_exist_ok=True)

    def assert_has_table(self, path, old_path):
        for row, old in zip(self.table(path), read_rows(RELEASE / old_path), strict=True):
            for key, text in old.items():
                if row[key] != text:
                    self.assert_close(float(row[key]), float(text), 1e-12)

    def test_folders_give_their_tables(self):
        for study in STUDIES:
            (self.folder / study / "results.csv").unlink()
            self.drive("collect", study)
            self.assert_has_table(f"{study}/results.csv", f"{study}/results.csv")

    def test_studies_find_their_finished_points(self):
        for study in STUDIES:
            words = "--machine", "machine.ini", "--program", "/tmp/curlew/build/curlew", "--dry-run"
            points = re.findall(r"(?m)^point (.*)", self.drive("run", f"{study}.ini", *words))
            plan = json.loads((RELEASE / study / "plan.json").read_text())["launches"]
            self.assertEqual(points, [shlex.join([launch["name"], *launch["command"]]) for launch in plan])

    def test_the_prediction_is_the_same(self):
        words = "--rates throughput --partitions weak --machine machine.ini --degree 2 --weak 1e6 --strong 1e6"
        self.assertIn("assumed to cost 80 us", self.drive("predict", *words.split(), "--ranks", "8", "--out", "new"))
        self.assert_has_table("new/prediction.csv", "prediction.csv")

    def test_reports_keep_every_key(self):
        for study in STUDIES:
            self.run_study(f"{study}.ini")
            old, new = (min(folder.glob("*-r1-*.json")) for folder in (RELEASE / study, self.folder / "my out"))
            old, new = json.loads(old.read_text()), json.loads(new.read_text())
            self.assertEqual(list_keys(old) - list_keys(new), set())
            self.assertEqual(new["format"], old["format"])
            shutil.rmtree(self.folder / "my out")
