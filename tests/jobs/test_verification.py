"""The table in docs/verification.md is the standard suite, and its values are true."""

import configparser
import os
import re
import shlex

from harness import TESTS, ProgramTest

ROWS = re.findall(r"^\| `curlew -verify (.*)` \| (.*) \|$", (TESTS.parent / "docs/verification.md").read_text(), re.M)
FULL = bool(os.environ.get("CURLEW_FULL_VERIFICATION"))


class Table(ProgramTest):
    solver = {} if FULL else ProgramTest.solver

    def test_it_lists_the_standard_suite(self):
        study = configparser.ConfigParser(interpolation=None)
        study.read(TESTS.parent / "jobs/studies/verification.ini")
        self.assertEqual([shlex.split(row[0]) for row in ROWS], [shlex.split(c) for c in study["cases"].values()])

    def test_its_values(self):
        for command, values in ROWS:
            with self.subTest(command):
                words = shlex.split(command)
                options = {name[1:]: value for name, value in zip(words[::2], words[1::2], strict=True)}
                dofs, *columns = (value.replace(",", "") for value in values.split(" | "))
                if int(dofs) > 20000 and not FULL:
                    continue
                report = self.report(verify=True, **options)
                self.assertEqual(report["dofs"], int(dofs))
                for norm, (error, orders) in {"l2": columns[:2], "energy": columns[2:]}.items():
                    if error == "none":
                        self.assertNotIn(f"{norm}_error", report)
                        continue
                    order, theory = orders.strip(")").split(" (")
                    self.assert_close(report[f"{norm}_error"], float(error), 0.006)
                    self.assertAlmostEqual(report[f"{norm}_order"], float(order), delta=0.01)
                    self.assertEqual(report[f"expected_{norm}_order"], int(theory))
