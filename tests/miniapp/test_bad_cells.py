"""Multigrid's counts on cells that are flat, sheared, degenerate or cut by a jump."""

import itertools
import random
import re

from test_multigrid import MAXWELL, MAXWELL_2D, POISSON, POISSON_2D, TETS, MultigridTest, gmsh_text

TET, PRISM = 4, 6
ACROSS = 6
# Three layers, each 1e-5 thick, in the middle of a cube.
FILM = [0, 1 / 6, 1 / 3, 0.5, 0.50001, 0.50002, 0.50003, 2 / 3, 5 / 6, 1]


def lattice(heights):
    """Nodes by their indices, and the first corner of each box."""
    places = itertools.product(range(ACROSS + 1), range(ACROSS + 1), range(len(heights)))
    nodes = {(i, j, k): (i / ACROSS, j / ACROSS, heights[k]) for i, j, k in places}
    return nodes, list(itertools.product(range(ACROSS), range(ACROSS), range(len(heights) - 1)))


def prisms(heights):
    nodes, boxes = lattice(heights)
    triangles = (((0, 0), (1, 0), (1, 1)), ((0, 0), (1, 1), (0, 1)))
    return nodes, [[(i + a, j + b, k + c) for c in (0, 1) for a, b in half] for i, j, k in boxes for half in triangles]


def tets(heights):
    nodes, boxes = lattice(heights)
    return nodes, [
        [tuple(box[d] + (d in axes[:steps]) for d in range(3)) for steps in range(4)]
        for box, axes in itertools.product(boxes, itertools.permutations(range(3)))
    ]


def degenerate_tets(corners):
    """Splits some tets at a point that all but lies in a vertex, an edge or a face, by its number of corners."""
    nodes, whole = tets([k / ACROSS for k in range(ACROSS + 1)])
    chance, cells = random.Random(1), []
    for number, cell in enumerate(whole):
        if chance.random() > 0.1:
            cells.append(cell)
            continue
        near = chance.sample(cell, corners)
        weights = {vertex: 1 if vertex in near else 1e-4 for vertex in cell}
        nodes[number] = [sum(w * nodes[v][d] for v, w in weights.items()) / sum(weights.values()) for d in range(3)]
        cells += [[*cell[:i], number, *cell[i + 1 :]] for i in range(4)]
    return nodes, cells


class BadCellTest(MultigridTest):
    def mesh(self, kind, nodes_and_cells):
        return self.write("mesh.msh", gmsh_text(kind, *nodes_and_cells))

    def solve_with_patches(self, most, **options):
        report = self.solve(most, **options)
        self.assertIn("patches", report["view"])
        return report

    def assert_agrees_with_factors(self, most, ranks=(1,), **options):
        problem = {name: value for name, value in options.items() if not name.startswith("multigrid_")}
        expected = self.report(**problem, pc_type="cholesky", pc_factor_mat_ordering_type="nd")["energy"]
        for count in ranks:
            self.assert_close(self.solve_with_patches(most, **options, ranks=count)["energy"], expected, 1e-7)


class Stretch(BadCellTest):
    def test_a_film_of_prisms(self):
        mesh = self.mesh(PRISM, prisms(FILM))
        self.assert_agrees_with_factors(10, **POISSON, mesh=mesh)
        self.assert_agrees_with_factors(20, (1, 3), **MAXWELL, mesh=mesh)
        self.solve_with_patches(12, **POISSON, mesh=mesh, refine=1)
        self.solve_with_patches(20, problem="maxwell", mesh=mesh, beta=0, source="[1,x,y]")

    def test_a_film_of_tets(self):
        mesh = self.mesh(TET, tets(FILM))
        for degree in (2, 3):
            self.assert_agrees_with_factors(12, **POISSON, mesh=mesh, degree=degree)
        self.assert_agrees_with_factors(20, (1, 3), **MAXWELL, mesh=mesh)
        self.assert_agrees_with_factors(20, **MAXWELL, mesh=mesh, degree=1)
        for beta in (1e-5, 1e-8, 1e-15, 0):
            self.solve_with_patches(20, problem="maxwell", mesh=mesh, beta=beta, source="[1,x,y]")

    def test_degenerate_tets(self):
        for corners in (1, 2, 3):
            with self.subTest(corners=corners):
                self.assert_agrees_with_factors(20, **MAXWELL, mesh=self.mesh(TET, degenerate_tets(corners)))

    def test_lines_of_flat_cells_cross_the_ranks(self):
        for ranks in (1, 3):
            report = self.solve(8, **POISSON, box="3,3,400", ranks=ranks)
            self.assertIn("19975 of them in 25 patches", report["view"])
            self.assertIn("first 1 levels are in single", report["view"])
        self.assert_agrees_with_factors(10, **MAXWELL, box="2,2,200")

    def test_flat_cells_with_hanging_nodes(self):
        hanging = {"box": "2,2,100", "refine": 1, "multigrid_patches": 1}
        self.assert_agrees_with_factors(12, (1, 3), **POISSON, **hanging, refine_where="x>y")
        self.assert_agrees_with_factors(12, **POISSON, **hanging, refine_where="x+z>2*y")

    def test_flat_cells_in_the_plane(self):
        flat = {"box": "3,900"}
        for more in ({}, {"degree": 5}, {"jitter": 0.3}, {"cell": "tri"}, {"refine": 1, "refine_where": "x>y"}):
            with self.subTest(**more):
                self.assert_agrees_with_factors(15, **POISSON_2D, **flat, **more)
        self.assert_agrees_with_factors(10, **MAXWELL_2D, **flat)
        self.solve_with_patches(10, problem="bp4", **flat)
        self.solve_with_patches(10, problem="poisson", **flat, neumann="xmin=0", source="x-1/2")

    def test_needles(self):
        self.solve_with_patches(10, **POISSON, mesh=self.mesh(PRISM, prisms([0, 100, 200, 300])))

    def test_good_meshes_have_no_patches(self):
        for options in (TETS, {"box": "5,5,5", "jitter": 0.3}):
            self.assertNotIn("patches", self.solve(10, **POISSON, **options)["view"])

    def test_the_option_overrules_the_choice(self):
        without = self.solve(200, **POISSON_2D, box="3,900", multigrid_patches=0)
        self.assertNotIn("patches", without["view"])
        self.assertGreater(without["iterations"], 30)
        self.assertNotIn("patches", self.solve(10, **POISSON_2D, box="10,70")["view"])
        self.solve_with_patches(10, **POISSON_2D, box="10,70", multigrid_patches=1)

    def test_steps_follow_the_worse_cells_of_the_kershaw_mesh(self):
        reports = [self.solve(11, **POISSON, box=f"{n},{n},{n}", kershaw=0.3) for n in (6, 12, 24)]
        self.assertLessEqual(reports[-1]["iterations"], 1.3 * reports[0]["iterations"])
        self.assertGreater(int(re.findall(r"(\d+) steps", reports[-1]["view"])[0]), 20)


class Jumps(BadCellTest):
    CUT = {"problem": "maxwell", "box": "9,8,8", "jitter": 0.3, "source": "[0,0,1]"}

    def test_beta_in_hcurl(self):
        self.assert_agrees_with_factors(15, (1, 3), **self.CUT, beta="if(x<0.5,1e6,1)")
        self.solve_with_patches(15, **self.CUT, beta="if(x<0.5,1e6,0)")

    def test_alpha_in_h1(self):
        self.assert_agrees_with_factors(15, **POISSON_2D, box="25,25", alpha="if((x-0.5)^2+(y-0.5)^2<0.1,1e6,1)")

    def test_one_that_follows_the_faces_needs_no_patches(self):
        self.assertNotIn("patches", self.solve(12, **POISSON_2D, box="24,24", alpha="if(x<0.5,1e6,1)")["view"])
