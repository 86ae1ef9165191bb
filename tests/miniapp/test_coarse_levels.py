"""Multigrid below degree 1's mesh: algebraic levels, auxiliary spaces and a box's lattices."""

import itertools
import math
import re

from harness import MESHES
from test_multigrid import MAXWELL, POISSON, MultigridTest, gmsh_text

CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))


def islands(inside, outside):
    """64 squares that follow the cells of a square of 48 x 48."""
    return f"if(sin(16*pi*x)>0,if(sin(16*pi*y)>0,{inside},{outside}),{outside})"


def line_mesh(length):
    """A long box of hexes around a thin inner conductor that touches no wall."""
    n, hexahedron = 7, 5
    nodes = {point: list(point) for point in itertools.product(range(n + 1), range(n + 1), range(length + 1))}
    corners = [(x, y, z) for z in (0, 1) for x, y in CORNERS]
    cubes = itertools.product(range(n), range(n), range(length))
    air = [(x, y, z) for x, y, z in cubes if (x, y) != (3, 3) or z in (0, length - 1)]
    return gmsh_text(hexahedron, nodes, [[(x + a, y + b, z + c) for a, b, c in corners] for x, y, z in air])


def pieces_mesh(count):
    """A row of unit squares of 4 x 4 quads, none of which touches another."""
    n, quadrangle = 4, 3
    keys = itertools.product(range(count), range(n + 1), range(n + 1))
    nodes = {(p, i, j): [2 * p + i / n, j / n + 0.05 * math.sin(p + i) * (0 < j < n), 0] for p, i, j in keys}
    cells = itertools.product(range(count), range(n), range(n))
    return gmsh_text(quadrangle, nodes, [[(p, i + a, j + b) for a, b in CORNERS] for p, i, j in cells])


def level_sizes(report):
    return [int(size) for size in re.findall(r"(?:level|inverse): (\d+) unknowns", report["view"])]


class Algebraic(MultigridTest):
    def test_counts_do_not_grow_with_a_mesh_that_has_no_coarser_one(self):
        for problem, most in [(POISSON, 10), (MAXWELL, 14)]:
            with self.subTest(problem=problem["problem"]):
                options = {**problem, "mesh": MESHES / "insert_tet.msh", "degree": 1, "multigrid_geometric": 0}
                counts = [self.solve(most, **options, refine=refine)["iterations"] for refine in (1, 2)]
                self.assertLessEqual(counts[1], counts[0] + 2)

    def test_the_answer_on_several_ranks(self):
        for problem, ranks in [(POISSON, 3), (MAXWELL, 2)]:
            with self.subTest(problem=problem["problem"]):
                options = {"mesh": MESHES / "insert_tet.msh", "degree": 1, "multigrid_direct_size": 10, "ranks": ranks}
                self.assert_agrees_with_jacobi(13, **problem, **options)

    def test_a_dominant_diagonal_needs_no_coarse_unknown(self):
        options = {
            "box": "40,40",
            "degree": 1,
            "multigrid_geometric": 0,
            "problem": "poisson",
            "source": 1,
            "beta": 1e6,
        }
        self.assertEqual(level_sizes(self.solve(12, **options, ranks=2)), [39 * 39, 0])

    def test_floating_pieces_that_shrink_to_one_unknown(self):
        options = {"problem": "poisson", "mesh": self.write("pieces.msh", pieces_mesh(600)), "source": "cos(pi*x)"}
        for ranks in (1, 2):
            self.solve(14, **options, degree=1, neumann=0, ksp_rtol=1e-12, ranks=ranks)

    def test_anisotropy(self):
        options = {"box": "8,400", "degree": 1, "multigrid_geometric": 0, "multigrid_patches": 0, "multigrid_steps": 2}
        self.solve(12, **options, problem="poisson", source=1)

    def test_gamg_on_request(self):
        options = {**POISSON, "mesh": MESHES / "insert_tet.msh", "degree": 1, "multigrid_direct_size": 10}
        ours, gamg = self.solve(10, **options), self.solve(12, **options, multigrid_gamg=1, coarse_pc_gamg_threshold=0)
        self.assertNotEqual(level_sizes(ours), level_sizes(gamg))
        self.assert_close(ours["energy"], gamg["energy"], 1e-8)


class Devices(MultigridTest):
    def test_many_inclusions(self):
        for ranks in (1, 3):
            self.solve(14, problem="poisson", degree=1, box="48,48", alpha=islands(1e8, 1), source=1, ranks=ranks)

    def test_many_conductors(self):
        for air, ranks in [(1e-6, 1), (1e-6, 3), (0, 1)]:
            with self.subTest(air=air, ranks=ranks):
                source = f"[{islands(1, air)},0]"
                self.solve(25, degree=1, box="48,48", alpha=1, beta=islands(1e6, air), source=source, ranks=ranks)

    def test_a_transmission_line(self):
        mesh = self.write("line.msh", line_mesh(200))
        for ranks in (1, 2):
            self.solve(32, mesh=mesh, degree=1, alpha=1, beta=1e-5, source="[x-3.5,y-3.5,sin(z)]", ranks=ranks)
