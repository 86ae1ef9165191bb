"""Models that cannot be what was meant are refused, their neighbours solve, and the report says what was solved."""

import math

from harness import MESHES, TESTS, ProgramTest, run

# Two unit cubes along x: the regions "left half" and 7, region 2 of both, and an empty one.
BAR = {"mesh": MESHES / "groups.msh", "backend": "cpu"}
PLATE = {"problem": "poisson", "mesh": MESHES / "joined.msh", "backend": "cpu", "ksp_rtol": 1e-13}
RING = {**PLATE, "mesh": MESHES / "joined_turned.msh"}
DRIVEN = {**BAR, "source": "[0,0,1]"}


class ModelTest(ProgramTest):
    def refuse(self, base, cases, ranks=(1,)):
        for message, options in cases:
            for count in ranks:
                with self.subTest(str(options), ranks=count):
                    self.assert_refused(message, ranks=count, **{**base, **options})


class Refusals(ModelTest):
    def test_empty_groups(self):
        message = "-{}: the {} is empty"
        regions = [(message.format(o, "region 'nothing'"), {o: "9=1"}) for o in ("alpha", "beta", "source")]
        self.refuse({**BAR, "problem": "poisson"}, regions, ranks=(3,))
        data = {"dirichlet": "near=1;guard=0", "neumann": "guard=0", "capacitance": "guard", "flux": "near,guard"}
        self.refuse(PLATE, [(message.format(o, "surface 'guard'"), {o: text}) for o, text in data.items()])
        self.refuse(PLATE, [("the boundary is empty", {"mesh": MESHES / "periodic.msh", "dirichlet": 1})])

    def test_maxwell_needs_its_beta(self):
        maxwell, curl_curl = (TESTS.parent / "qfunctions" / name for name in ("maxwell.h", "curl_curl.h"))
        self.refuse(DRIVEN, [("-beta leaves out region '7'", {"beta": "left half=2"})], ranks=(1, 3))
        cases = [{"alpha": 2}, {"alpha": "7=2", "qfunction": maxwell}]
        self.refuse(DRIVEN, [("write -beta 0 for magnetostatics", options) for options in cases])
        for options in ({}, {"beta": "1;7=1"}, {"alpha": 1, "beta": "left half=1;7=1"}, {"alpha": 1, "beta": "2=1"}):
            self.assertEqual(self.report(**DRIVEN, **options)["coefficients"][0]["beta"], [1])
        self.report(**DRIVEN, alpha=2, qfunction=curl_curl)
        self.report(**DRIVEN, alpha=2, benchmark=True, benchmark_seconds=0)
        self.assertLess(self.report(**BAR, alpha=2, beta="7=3", exact="[y,z,x]")["l2_error"], 1e-5)

    def test_options_that_would_do_nothing(self):
        self.refuse(
            BAR,
            [
                ("-length_unit scales only", {"problem": "poisson", "length_unit": 1}),
                ("-benchmark solves nothing", {"exact": "[y,z,x]", "benchmark": True}),
                ("-benchmark solves nothing", {"exact": "[y,z,x]", "sweep_degrees": "1,2"}),
            ],
        )
        for name in ("alpha", "source", "dirichlet", "exact", "probe", "capacitance"):
            self.assert_refused(f"-{name} is given twice", f"-{name.upper()}", "-x", **BAR, **{name: 1})
        self.assertEqual(self.report(degree=2, Degree=1, box="1,1")["degree"], 1)


class PeriodicData(ModelTest):
    def test_data_that_disagree(self):
        both = "joins 'left' and 'right' into one surface"
        self.refuse(
            PLATE,
            [
                (both, {"dirichlet": "left=1;right=0"}),
                ("the data on the boundary differ", {"dirichlet": "x"}),
                ("the data on 'sides' differ", {"dirichlet": "sides=x*y", "refine": 1}),
            ],
            ranks=(1, 3),
        )
        self.refuse(
            PLATE,
            [
                (both, {"dirichlet": "left=1e5+0.01;right=1e5"}),
                (both, {"dirichlet": "left=y;right=1-y", "degree": 1}),
                (both, {"capacitance": "left,right", "neumann": 0}),
                (both, {"neumann": "left=1;right=-1"}),
                ("-dirichlet for the first and -capacitance", {"capacitance": "left", "dirichlet": "right=0"}),
                ("-neumann for the first and -dirichlet", {"dirichlet": "left=0", "neumann": "right=1"}),
                ("the data on 'far' differ", {"dirichlet": "near=x;far=x"}),
                ("the data on 'left' differ", {"dirichlet": "near=0", "neumann": "left=x"}),
                ("-exact differs", {"exact": "x"}),
                ("-exact differs", {"exact": "z", "mesh": MESHES / "periodic_tet.msh"}),
                ("the data on the boundary differ", {"dirichlet": "x*y", "mesh": MESHES / "twins.msh"}),
                (both, {"problem": "maxwell", "dirichlet": "left=[0,1];right=[0,2]"}),
            ],
        )
        self.refuse(RING, [("turn with the sides", {"problem": "maxwell", "dirichlet": "sides=[1,0]"})], ranks=(1, 3))

    def test_data_that_agree(self):
        # Each holds x = 0 at 1, so that -u'' = 2 gives u = 1 + x (1 - x).
        hanging = {"refine": 1, "refine_where": "x<0.25&&y<0.5"}
        for dirichlet, more in [
            ("left=1;right=1", {}),
            ("sides=0;left=1;right=1", {}),
            ("sides=1+sin(2*pi*x)", {}),
            ("left=1-x;right=x", {"ranks": 3}),
            ("left=1+x", {"ranks": 3, **hanging}),
            ("right=x", {"ranks": 2, **hanging}),
        ]:
            with self.subTest(dirichlet):
                report = self.report(**PLATE, **more, source=2, dirichlet=dirichlet, probe="0.3,0.4")
                self.assert_close(report["probes"][0]["u"], 1.21, 1e-10)
        self.assert_close(self.report(**PLATE, dirichlet="left=1;right=0", mesh_periodic=0)["energy"], 1, 1e-10)

    def test_surfaces_that_only_meet_across_a_join(self):
        for dirichlet in ("near=0;far=1", "left=1;near=0;far=0;right=1", "cos(6.28319*x)+sin(6.28319*x)"):
            self.report(**PLATE, dirichlet=dirichlet)
        self.report(**{**PLATE, "mesh": MESHES / "twins.msh"}, dirichlet="y+z*sin(2*pi*x)", ranks=3)
        # The corner takes the value at x = 0, though cells see it at x = 1 too.
        for dirichlet, corner in (("near=x", 0), ("far=x", 1)):
            report = self.report(**PLATE, dirichlet=dirichlet, probe="1,0", ranks=3)
            self.assertAlmostEqual(report["probes"][0]["u"], corner, delta=1e-12)

    def test_vectors_turn_with_the_sides(self):
        # u = [x, y] / r is a gradient, so it solves the equation with f = u. Normal parts do not count.
        radial = "[x/hypot(x,y),y/hypot(x,y)]"
        for dirichlet, ranks in ((f"sides={radial}", 1), ("left=[1,7];right=[0,1]", 3), ("right=[0,1]", 1)):
            report = self.report(**{**RING, "problem": "maxwell"}, source=radial, dirichlet=dirichlet, ranks=ranks)
            self.assert_close(report["energy"], 3 * math.pi / 4, 1e-3)


class Description(ProgramTest):
    def test_regions_and_surfaces(self):
        name = "l \\ <µ> %s"
        mesh = self.write("named.msh", BAR["mesh"].read_text().replace("left half", name))
        options = {**BAR, "mesh": mesh, "problem": "poisson", "alpha": "7=1/4", "source": "1= x * y", "ranks": 3}
        options |= {"dirichlet": "3=2", "neumann": "ends=z"}
        report = self.report(**options)
        self.assertEqual(report["equation"], "-div(alpha grad u) + beta u = f")
        left, both, right, empty = report["coefficients"]
        self.assertEqual(left, {"number": 1, "name": name, "cells": 8, "alpha": [1], "beta": [0], "source": ["x * y"]})
        self.assertEqual((both["alpha"], right["alpha"], empty["cells"]), ([1, 0.25], [0.25], 0))
        fixed = {"type": "dirichlet", "value": 2}
        self.assertEqual(
            report["surfaces"],
            [
                {"number": 1, "name": "ends", "conditions": [{"type": "neumann", "value": "z"}, fixed]},
                {"number": 2, "name": "middle", "conditions": [{"type": "inner"}]},
                {"number": 3, "conditions": [fixed]},
                {"conditions": [{"type": "natural"}]},
            ],
        )
        self.assertNotIn("periodic_joins", report)
        summary = run(**options, **self.solver).stdout
        for line in (f"alpha = 1, beta = 0, f = x * y in {name}\n", "natural on the rest of the boundary\n"):
            self.assertIn(line, summary)

    def test_defaults(self):
        report = self.report(box="2,2")
        self.assertEqual(report["exact"], "built in")
        self.assertEqual(report["coefficients"], [{"cells": 4, "alpha": [1], "beta": [1]}])
        conditions = [surface["conditions"] for surface in report["surfaces"]]
        self.assertEqual(conditions, 4 * [[{"type": "dirichlet", "value": "exact"}]])

    def test_joins_and_conductors(self):
        for ranks in (1, 3):
            report = self.report(**PLATE, capacitance="near", neumann=0, refine=1, ranks=ranks)
            self.assertEqual(
                report["periodic_joins"], [[{"number": 1, "name": "left"}, {"number": 2, "name": "right"}]]
            )
            conditions = {surface.get("name"): surface["conditions"] for surface in report["surfaces"]}
            self.assertEqual(conditions["left"], [{"type": "periodic"}])
            self.assertEqual(conditions["near"], [{"type": "conductor", "value": 1}])
        self.assertEqual(
            self.report(**{**PLATE, "mesh": MESHES / "periodic.msh"}, beta=1)["periodic_joins"], [[{}, {}]]
        )
