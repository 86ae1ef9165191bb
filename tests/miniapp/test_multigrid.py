"""Multigrid's iteration counts, and the problems that are hard for it."""

import itertools
import re

from harness import ANISOTROPIC, MESHES, TESTS, ProgramTest

# These oscillate from one quadrature point to the next, so the load has content at all scales.
NOISE = "1+sin(1e6*(x+2*y^2+3*z^3)^2)"
NOISE_2D = "1+sin(1e6*(x+2*y^2)^2)"
POISSON = {"problem": "poisson", "source": NOISE}
MAXWELL = {"problem": "maxwell", "source": f"[{NOISE},sin(1e6*(y+2*z^2+3*x^3)^2),sin(1e6*(z+2*x^2+3*y^3)^2)]"}
POISSON_2D = {"problem": "poisson", "source": NOISE_2D}
MAXWELL_2D = {"problem": "maxwell", "source": f"[{NOISE_2D},sin(1e6*(y+2*x^2)^2)]"}
TETS = {"mesh": MESHES / "insert_tet.msh"}
BUSBAR = {"problem": "maxwell", "mesh": MESHES / "busbar_tet.msh"}


def gmsh_text(kind, nodes, cells):
    """A file in format 2. The cells are all of this kind, and list keys of the nodes."""
    tags = {key: tag for tag, key in enumerate(nodes, 1)}
    sections = {
        "Nodes": [[tags[key], *point] for key, point in nodes.items()],
        "Elements": [[tag, kind, 2, 1, 1, *map(tags.get, cell)] for tag, cell in enumerate(cells, 1)],
    }
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat"]
    for name, rows in sections.items():
        lines += [f"${name}", str(len(rows)), *(" ".join(map(repr, row)) for row in rows), f"$End{name}"]
    return "".join(f"{line}\n" for line in lines)


def frame_mesh(size):
    """A cube of 6^3 hexes with a square hole along z."""
    n, hexahedron = 6, 5
    nodes = {point: [size * i / n for i in point] for point in itertools.product(range(n + 1), repeat=3)}
    corners = [(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))]
    cubes = [cube for cube in itertools.product(range(n), repeat=3) if not {cube[0], cube[1]} <= {2, 3}]
    return gmsh_text(hexahedron, nodes, [[(x + a, y + b, z + c) for a, b, c in corners] for x, y, z in cubes])


class MultigridTest(ProgramTest):
    solver = {}

    def solve(self, most, **options):
        report = self.view(**options)
        self.assertEqual(report["pc"], "curlewmg")
        self.assertLessEqual(report["iterations"], most, options)
        return report

    def assert_agrees_with_jacobi(self, most, **options):
        problem = {name: value for name, value in options.items() if not name.startswith("multigrid_")}
        expected = self.report(**problem, pc_type="jacobi", ksp_rtol=1e-10)["energy"]
        self.assert_close(self.solve(most, **options)["energy"], expected, 1e-6)


class Counts(MultigridTest):
    def assert_flat(self, most, name, values, **options):
        counts = [self.solve(most, **options, **{name: value})["iterations"] for value in values]
        self.assertLessEqual(max(counts), 1.3 * counts[0], (counts, options))

    def test_two_refinements(self):
        self.assert_flat(8, "box", ("5,5,5", "10,10,10", "20,20,20"), **POISSON)
        self.assert_flat(12, "box", ("4,4,4", "8,8,8", "16,16,16"), **MAXWELL, jitter=0.3)
        self.assert_flat(12, "refine", (0, 1, 2), **POISSON, **TETS)
        self.assert_flat(15, "refine", (0, 1, 2), **MAXWELL, **TETS)
        self.assert_flat(12, "refine", (0, 1, 2), **POISSON, mesh=MESHES / "insert_hex.msh")

    def test_degrees(self):
        self.assert_flat(8, "degree", (2, 3, 4, 5), **POISSON, box="5,5,5")
        self.assert_flat(12, "degree", (2, 3, 4, 5), **POISSON, **TETS)
        self.assert_flat(12, "degree", (2, 3, 4, 5), **MAXWELL_2D, box="12,12", jitter=0.3)

    def test_ranks(self):
        self.assert_flat(8, "ranks", (1, 3, 8), **POISSON, box="11,11,11")
        self.assert_flat(15, "ranks", (1, 3), **MAXWELL, **TETS)

    def test_other_shapes_and_components(self):
        self.assert_agrees_with_jacobi(15, **MAXWELL_2D, mesh=MESHES / "lshape_tri.msh", refine=1)
        self.assert_agrees_with_jacobi(15, **MAXWELL, box="5,5,5", cell="prism", degree=1)
        self.assert_agrees_with_jacobi(10, problem="bp4", box="25,25")

    def test_degree_one_with_and_without_geometry(self):
        for problem, geometric in itertools.product((POISSON, MAXWELL), (0, 1)):
            self.assert_agrees_with_jacobi(20, **problem, **TETS, refine=1, degree=1, multigrid_geometric=geometric)

    def test_boxes_with_odd_and_unequal_sides_and_natural_ones(self):
        self.assert_agrees_with_jacobi(15, **POISSON, box="37,9,7", degree=1, dirichlet="ymax=0")
        self.assert_agrees_with_jacobi(15, **MAXWELL, box="7,21,9", degree=1, jitter=0.3, dirichlet="xmin=0;zmax=0")

    def test_a_mesh_with_no_coarse_unknown(self):
        self.assert_agrees_with_jacobi(5, **POISSON, box="1,1,1")


class Schwarz(MultigridTest):
    SHEARED = {**POISSON_2D, "degree": 5, "box": "12,12", "kershaw": 0.3}

    def test_it_is_the_default_on_sheared_cells_and_saves_steps(self):
        diagonal = self.solve(99, **self.SHEARED, multigrid_schwarz=0, multigrid_steps=3, multigrid_degrees="5,3,1")
        for ranks in (1, 3):
            default = self.solve(0.7 * diagonal["iterations"], **self.SHEARED, multigrid_steps=3, ranks=ranks)
            self.assert_close(default["energy"], diagonal["energy"], 1e-7)
            self.assertIn("a model's inverse", default["view"])
        self.assertNotIn("a model's inverse", diagonal["view"])

    def test_jumps_natural_sides_and_hanging_nodes(self):
        self.assert_agrees_with_jacobi(30, **self.SHEARED, dirichlet="xmin=0")
        self.solve(30, **self.SHEARED, alpha="if(x>1/3,1e6,1)")
        self.solve(30, **self.SHEARED, refine=1, refine_where="x>y")

    def test_hexes(self):
        self.assert_agrees_with_jacobi(25, **POISSON, degree=3, box="6,4,4", kershaw=0.3, multigrid_schwarz=True)


class Probing(MultigridTest):
    def test_it_finds_the_same_cycle_as_assembly(self):
        for options in (
            {**POISSON, "box": "21,19,17", "degree": 1, "dirichlet": "ymax=0", "ranks": 3},
            {**MAXWELL, "box": "7,21,9", "degree": 1, "jitter": 0.3, "dirichlet": "xmin=0;zmax=0"},
            {"problem": "bp4", "box": "25,25"},
        ):
            assembled, probed = (self.solve(15, **options, multigrid_probe=on, multigrid_single=0) for on in (0, 1))
            levels = [re.findall(r"level: \d+ unknowns, ([\w-]+)", report["view"]) for report in (assembled, probed)]
            linear = levels[0].index("stored")  # the first level of degree 1
            self.assertEqual(levels[1], [*levels[0][:linear], "matrix-free", *levels[0][linear + 1 :]])
            self.assertEqual(probed["iterations"], assembled["iterations"])
            self.assert_close(probed["residual"], assembled["residual"], 1e-3)


class Precision(MultigridTest):
    def assert_single(self, levels, most, **options):
        report = self.solve(most, **options)
        self.assertIn(f"its first {levels} levels are in single precision", report["view"])
        return report

    def test_single_is_the_default_and_changes_no_result(self):
        for most, levels, options in (
            (8, 2, {**POISSON, "box": "5,5,5", "degree": 4}),
            (12, 1, {**MAXWELL, "box": "4,4,4", "jitter": 0.3}),
        ):
            double = self.assert_single(0, most, **options, multigrid_single=0)
            single = self.assert_single(levels, double["iterations"] + 1, **options)
            self.assert_close(single["energy"], double["energy"], 1e-9)

    def test_double_where_floats_would_not_do(self):
        self.assert_single(0, 8, **POISSON, box="5,5,5", deterministic=True)
        self.assert_single(0, 15, **POISSON, **TETS, alpha="core=1e6")
        self.assert_single(0, 8, **POISSON, box="5,5,5", alpha=1e40, multigrid_single=1)


class HardProblems(MultigridTest):
    def test_jumps(self):
        self.solve(15, **POISSON, **TETS, refine=1, alpha="core=1e6")
        for jump in ({"alpha": "core=1e6", "beta": 1}, {"beta": "1;core=1e6"}, {"alpha": "core=1e-6", "beta": 1}):
            self.solve(40, **MAXWELL, **TETS, **jump)

    def test_beta_over_alpha(self):
        for beta in (1e-6, 1e-3, 1e6):
            self.solve(20, **MAXWELL, **TETS, beta=beta)
            self.solve(12, **MAXWELL, box="8,8,8", jitter=0.3, beta=beta)

    def test_micrometres_and_si_data_round_a_hole(self):
        size, alpha = 1e-6, 8e5
        unit, tiny = self.write("unit.msh", frame_mesh(1)), self.write("tiny.msh", frame_mesh(size))
        for problem, source in (("poisson", "{}"), ("maxwell", "[{},0,0]")):
            plain = self.solve(15, problem=problem, mesh=unit, beta=1, source=source.format(1))
            data = {"alpha": alpha, "beta": alpha / size**2, "source": source.format(alpha / size**2)}
            scaled = self.solve(plain["iterations"] + 1, problem=problem, mesh=tiny, **data)
            self.assert_close(scaled["energy"], alpha * size * plain["energy"], 1e-7)


class SingularProblems(MultigridTest):
    def test_pure_neumann(self):
        options = {"problem": "poisson", "box": "9,9,9", "neumann": "xmin=0"}
        exact = self.solve(10, **options, source="x-1/2")
        self.assertEqual((exact["singular"], exact["incompatible"]), (True, 0))
        self.assert_close(exact["energy"], 1 / 120, 1e-4)
        nearly = self.solve(10, **options, source="x-1/2+1e-4", ranks=2)
        self.assert_close(nearly["incompatible"], 1e-4 * 12**0.5, 1e-6)
        self.assert_close(nearly["energy"], exact["energy"], 1e-3)
        self.assert_refused("must sum to zero", **options, source="x")

    def test_periodic(self):
        options = {"mesh": MESHES / "periodic.msh", "refine": 2}
        self.assert_agrees_with_jacobi(10, **options, problem="poisson", source="sin(2*pi*x)+cos(4*pi*y)")
        # A uniform current has no divergence, but it is a harmonic field of the torus.
        self.assert_refused("is incompatible", **options, problem="maxwell", degree=1, beta=0, source="[1,0,0]")

    def test_magnetostatics(self):
        self.assert_agrees_with_jacobi(20, **BUSBAR, beta=0, alpha="core=1/50", source="core=[0,0,1]")
        rough = self.solve(20, **BUSBAR, beta=0, source="[sin(17*y),cos(19*z),sin(13*x)]")
        self.assertTrue(0 < rough["incompatible"] < 0.01)
        self.assert_refused("close the circuit", **BUSBAR, beta=0, source="core=[1,0,0]")

    def test_a_floating_conductor_may_carry_any_current(self):
        options = {"problem": "maxwell", **TETS, "beta": "core=1;air=0", "source": "core=[1,0,z]"}
        report = self.solve(20, **options)
        self.assertEqual(report["incompatible"], 0)
        self.assert_close(report["energy"], self.solve(20, **{**options, "beta": "core=1;air=1e-7"})["energy"], 1e-5)


class UserPhysics(MultigridTest):
    def test_symmetric(self):
        self.assert_agrees_with_jacobi(30, **POISSON_2D, box="25,25", qfunction=ANISOTROPIC)
        options = {**MAXWELL_2D, "box": "12,12", "jitter": 0.3, "beta": 3}
        built_in = self.solve(12, **options)
        own = self.solve(built_in["iterations"] + 1, **options, qfunction=TESTS.parent / "qfunctions" / "maxwell.h")
        self.assert_close(own["energy"], built_in["energy"], 1e-7)

    def test_convection_gets_gmres(self):
        body = "v[0] = 10 * grad_u[0]; for (int d = 0; d < DIM; d++) grad_v[d] = grad_u[d];"
        path = self.write("flow.h", f"QFUNCTION Flow(const real grad_u[DIM], real v[1], real grad_v[DIM]) {{ {body} }}")
        report = self.solve(12, problem="poisson", box="25,25", qfunction=path, exact="x*y*(1-y)")
        self.assertEqual(report["ksp"], "gmres")
        self.assertLess(report["l2_error"], 1e-6)


class Options(MultigridTest):
    def test_tuning(self):
        options = {**POISSON, "box": "10,10,10"}
        default = self.solve(8, **options)["iterations"]
        self.solve(default - 1, **options, multigrid_steps=8, multigrid_range=30)
        self.solve(default, **options, multigrid_single=0, deterministic=True)
        self.assertIn("type: lu", self.solve(default, **options, coarse_pc_type="lu")["view"])

    def test_bad_values_are_refused(self):
        self.assert_refused("must fall from the space's degree to 1", **POISSON, multigrid_degrees="3,1")
        self.assert_refused("-multigrid_steps must be", **POISSON, multigrid_steps=0)
        self.assert_refused("only for H1 on quads and hexes", **MAXWELL, multigrid_schwarz=True)
