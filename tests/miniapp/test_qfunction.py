"""The user's own physics, through -qfunction."""

from harness import ANISOTROPIC, MESHES, TESTS, ProgramTest


class UserPhysics(ProgramTest):
    def test_anisotropic_diffusion_matches_its_strong_form(self):
        # With u = x, K grad u = (1 + 9 y^2, -9 x y, 0), so f = 9 x and the energy is the integral of 1 + 9 y^2.
        options = {"problem": "poisson", "qfunction": ANISOTROPIC, "box": "3,2,2", "ksp_rtol": 1e-14}
        for cell in ("hex", "tet"):
            with self.subTest(cell):
                report = self.report(**options, cell=cell, exact="x", source="9*x")
                self.assertLess(report["l2_error"], 1e-11)
                self.assert_close(report["energy"], 4, 1e-12)
        self.assertGreater(self.report(**options, exact="x", source="0")["l2_error"], 1e-2)

    def test_exact_solution_alone_gives_the_right_hand_side(self):
        coarse, fine = (self.report(problem="poisson", qfunction=ANISOTROPIC, box=f"{n},{n},{n}") for n in (4, 8))
        self.assertAlmostEqual(coarse["l2_error"] / fine["l2_error"], 8, delta=1)

    def test_a_built_in_file_gives_the_built_in_answer(self):
        options = {"problem": "maxwell", "box": "3,2,2", "alpha": 2, "beta": 3, "source": "[1,0,0]", "ksp_rtol": 1e-12}
        own = self.report(**options, qfunction=TESTS.parent / "qfunctions" / "maxwell.h")
        self.assert_close(own["energy"], self.report(**options)["energy"], 1e-12)

    def refuse(self, message, parameters, body, **options):
        path = self.write("mine.h", f"// Mine.\nQFUNCTION Mine({parameters}) {{\n  {body}\n}}\n")
        self.assert_refused(message, problem="poisson", box="2,2,2", backend="cpu", qfunction=path, **options)

    def test_compile_error_shows_file_and_line_once(self):
        for ranks in (1, 2):
            self.refuse("mine.h:3:", "real u, real v[1]", "v[0] = u +;", ranks=ranks)

    def test_physics_that_is_not_linear_somewhere_or_at_some_size(self):
        bar = {"problem": "poisson", "mesh": MESHES / "groups.msh", "alpha": "1e9;7=1e-9", "source": 1}
        parameters = "const real x[DIM], real alpha, const real grad_u[DIM], real grad_v[DIM]"
        for flux, message, ranks in [
            ("g + (alpha < 1)", "region '7' they are not 0 for u = 0", 3),
            ("x[0] > 1.9 && x[1] > 0.9 && x[2] > 0.9 ? fabs(g) : g", "in cells of region '7'", 3),
            ("alpha < 1 && fabs(g) > 1e12 ? g / 2 : g", "region '7' they do not grow in proportion", 1),
            ("fabs(g) > 1e6 && fabs(g) < 1e7 ? 2 * g : g", "do not grow in proportion", 1),
            ("fabs(g) > fabs(grad_u[0]) ? 2 * g : g", "not the sum of theirs", 1),
        ]:
            with self.subTest(flux):
                body = f"for (int d = 0; d < DIM; d++) {{ real g = grad_u[d]; grad_v[d] = alpha * ({flux}); }}"
                path = self.write("mine.h", f"QFUNCTION Mine({parameters}) {{ {body} }}")
                self.assert_refused(message, **bar, backend="cpu", qfunction=path, ranks=ranks)

    def test_what_cannot_be_solved_is_refused(self):
        self.refuse("no input named curl_u", "const real curl_u[3], real v[1]", "v[0] = curl_u[0];")
        self.refuse("grad_u has 2 entries", "const real grad_u[2], real v[1]", "v[0] = grad_u[0];")
        self.refuse("must read u", "real alpha, real v[1]", "v[0] = alpha;")
        self.refuse("would ignore -alpha", "real u, real v[1]", "v[0] = u;", alpha=2)
        self.refuse("must be linear", "real u, real v[1]", "v[0] = u * u;")
        self.refuse("must be linear", "real u, real v[1]", "v[0] = u - 1;", cell="tet")
        self.refuse("context", "const real *context, real u, real v[1]", "v[0] = context[0] * u;")
        self.assert_refused("absent.h", qfunction=self.folder / "absent.h", box="1,1,1")
