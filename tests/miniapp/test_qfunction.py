"""The user's own physics, through -qfunction."""

from harness import ANISOTROPIC, TESTS, ProgramTest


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

    def test_what_cannot_be_solved_is_refused(self):
        self.refuse("no input named curl_u", "const real curl_u[3], real v[1]", "v[0] = curl_u[0];")
        self.refuse("grad_u has 2 entries", "const real grad_u[2], real v[1]", "v[0] = grad_u[0];")
        self.refuse("must read u", "real alpha, real v[1]", "v[0] = alpha;")
        self.refuse("would ignore -alpha", "real u, real v[1]", "v[0] = u;", alpha=2)
        self.refuse("must be linear", "real u, real v[1]", "v[0] = u * u;")
        self.refuse("must be linear", "real u, real v[1]", "v[0] = u - 1;", cell="tet")
        self.refuse("context", "const real *context, real u, real v[1]", "v[0] = context[0] * u;")
        self.assert_refused("absent.h", qfunction=self.folder / "absent.h", box="1,1,1")
