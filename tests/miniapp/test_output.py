"""-output, read back by VTK's own readers and by meshio. Exits with 77 where Python lacks either."""

import math
import random
import sys
import unittest

from harness import MESHES, ProgramTest, run

try:
    import meshio
    from vtkmodules.vtkCommonCore import reference, vtkOutputWindow, vtkStringOutputWindow
    from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
    from vtkmodules.vtkIOXML import vtkXMLPUnstructuredGridReader, vtkXMLUnstructuredGridReader
except ImportError as error:
    print(f"Skipped: {error}. Install both with 'pip install vtk meshio'.")
    sys.exit(77)

TYPES = {"tri": 69, "quad": 70, "tet": 71, "hex": 72, "prism": 73}


def read(path):
    complaints = vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(complaints)
    reader = vtkXMLPUnstructuredGridReader() if path.suffix == ".pvtu" else vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    assert not complaints.GetOutput(), complaints.GetOutput()
    return reader.GetOutput()


def values(array):
    return [array.GetValue(i) for i in range(array.GetNumberOfValues())]


def samples(grid):
    """Gives x and the point arrays at a random point inside each cell, as VTK interpolates them."""
    generator = random.Random(1)
    data = grid.GetPointData()
    arrays = [data.GetArray(i) for i in range(data.GetNumberOfArrays())]
    for c in range(grid.GetNumberOfCells()):
        cell = grid.GetCell(c)
        nodes = [cell.GetPointId(i) for i in range(cell.GetNumberOfPoints())]
        x, weights = [0.0] * 3, [0.0] * len(nodes)
        cell.EvaluateLocation(reference(0), [generator.uniform(0.05, 0.33) for _ in range(3)], x, weights)
        fields = {}
        for array in arrays:
            columns = zip(*(array.GetTuple(node) for node in nodes), strict=True)
            fields[array.GetName()] = [sum(w * v for w, v in zip(weights, column, strict=True)) for column in columns]
        yield x, fields


def volumes(grid):
    sizes = vtkCellSizeFilter()
    sizes.SetInputData(grid)
    sizes.Update()
    return values(sizes.GetOutput().GetCellData().GetArray("Volume"))


class Output(ProgramTest):
    def solve(self, name="out.vtu", **options):
        report = self.report(output=self.folder / name, ksp_rtol=1e-13, pc_type="jacobi", **options)
        grid = read(self.folder / name)
        self.assertEqual(grid.GetNumberOfCells(), report["cells"])
        if name.endswith(".vtu"):
            self.assert_meshio_agrees(self.folder / name, grid)
        return grid

    def assert_meshio_agrees(self, path, grid):
        mesh = meshio.read(path)
        self.assertEqual(mesh.points.ravel().tolist(), values(grid.GetPoints().GetData()))
        self.assertEqual(len(mesh.point_data), grid.GetPointData().GetNumberOfArrays())
        for name, array in mesh.point_data.items():
            self.assertEqual(array.ravel().tolist(), values(grid.GetPointData().GetArray(name)))
        for name in ("region", "rank"):
            entries = [entry for block in mesh.cell_data[name] for entry in block]
            self.assertEqual(entries, values(grid.GetCellData().GetArray(name)))
        for c, nodes in enumerate(nodes for block in mesh.cells for nodes in block.data):
            cell = grid.GetCell(c)
            self.assertEqual(set(nodes), {cell.GetPointId(i) for i in range(cell.GetNumberOfPoints())})

    def assert_fields(self, grid, **expected):
        for x, fields in samples(grid):
            for name, function in expected.items():
                self.assertLess(math.dist(fields[name], function(*x)), 1e-8, (name, x))

    def test_h1_between_the_nodes_of_every_shape(self):
        for cell, degree in [("hex", 4), ("tet", 6), ("prism", 4), ("quad", 4), ("tri", 6)]:
            with self.subTest(cell):
                flat = cell in ("quad", "tri")
                box = "2,1" if flat else "2,1,1"
                grid = self.solve(problem="poisson", cell=cell, box=box, degree=degree, exact="(x+2*y-z/2)^4/20")
                self.assertEqual({grid.GetCellType(c) for c in range(grid.GetNumberOfCells())}, {TYPES[cell]})
                slope = (1, 2, 0 if flat else -0.5)
                self.assert_fields(
                    grid,
                    u=lambda x, y, z: [(x + 2 * y - z / 2) ** 4 / 20],
                    grad_u=lambda x, y, z, slope=slope: [s * (x + 2 * y - z / 2) ** 3 / 5 for s in slope],
                    error=lambda *_: [0],
                )
                self.assertTrue(flat or min(volumes(grid)) > 0)

    def test_hcurl(self):
        for cell in ("tet", "hex"):
            self.assert_fields(
                self.solve(cell=cell, box="2,2,2", degree=3, exact="[y*z,x^2+z,x*y-z]"),
                u=lambda x, y, z: [y * z, x * x + z, x * y - z],
                curl_u=lambda x, y, z: [x - 1, 0, 2 * x - z],
                error=lambda *_: [0, 0, 0],
            )
        for cell in ("tri", "quad"):
            grid = self.solve(cell=cell, box="2,2", degree=3, exact="[y^2,x*y]")
            self.assert_fields(grid, u=lambda x, y, z: [y * y, x * y, 0], curl_u=lambda x, y, z: [-y])

    def test_low_degrees_and_counts_of_cells(self):
        for cell, box in [("hex", "1,1,1"), ("hex", "3,2,1"), ("tet", "1,1,1"), ("prism", "2,1,1"), ("tri", "3,1")]:
            for degree in (1, 2):
                grid = self.solve(problem="poisson", cell=cell, box=box, degree=degree, exact="x-2*y+3*z")
                self.assert_fields(grid, u=lambda x, y, z: [x - 2 * y + 3 * z])

    def test_mixed_curved_cells_on_several_ranks(self):
        options = {"problem": "poisson", "mesh": MESHES / "mixed2.msh", "exact": "x-2*y+3*z", "q_extra": 2, "ranks": 3}
        grid = self.solve(**options)
        self.assertEqual({grid.GetCellType(c) for c in range(grid.GetNumberOfCells())}, {71, 72, 73})
        self.assert_fields(grid, grad_u=lambda *_: [1, -2, 3])
        self.solve("out.pvtu", **options)
        for piece in (self.folder / f"out_{rank}.vtu" for rank in range(3)):
            self.assert_meshio_agrees(piece, read(piece))

    def test_hanging_nodes(self):
        mesh = {"box": "3,2,2", "refine": 1, "refine_where": "x+y+z<1.2", "ranks": 2}
        grid = self.solve(**mesh, problem="poisson", exact="x^2+y*z")
        self.assertEqual(len({round(volume, 9) for volume in volumes(grid)}), 2)
        self.assert_fields(grid, u=lambda x, y, z: [x * x + y * z], grad_u=lambda x, y, z: [2 * x, z, y])
        grid = self.solve(**mesh, problem="maxwell", exact="[y*z,x*z-z^2,y^2]")
        self.assert_fields(grid, u=lambda x, y, z: [y * z, x * z - z * z, y * y])

    def test_the_error_is_the_solution_less_the_exact_one(self):
        grid = self.solve(problem="poisson", box="2,2", exact="sin(4*x)")
        u, error = (values(grid.GetPointData().GetArray(name)) for name in ("u", "error"))
        self.assertGreater(max(error), 1e-3)
        for i in range(grid.GetNumberOfPoints()):
            self.assertAlmostEqual(u[i] - error[i], math.sin(4 * grid.GetPoint(i)[0]), delta=1e-14)

    def test_cells_stay_curved_at_a_lower_degree(self):
        grid = self.solve(problem="poisson", mesh=MESHES / "pipe_hex3.msh", degree=1, source=1)
        radii = [math.hypot(*grid.GetPoint(i)[:2]) for i in range(grid.GetNumberOfPoints())]
        self.assertEqual(len(radii), 64 * grid.GetNumberOfCells())
        self.assertEqual(sum(abs(r - 2) < 1e-7 for r in radii), 6 * 16)

    def test_ranks_regions_and_names(self):
        name = 'a <b> & "c" é'
        text = (MESHES / "groups.msh").read_text().replace("left half", "<l&r> µ")
        options = {"problem": "poisson", "mesh": self.write("named.msh", text), "exact": "x*y+z", "ranks": 3}
        for suffix in (".pvtu", ".vtu"):
            with self.subTest(suffix):
                grid = self.solve(name + suffix, **options)
                self.assert_fields(grid, u=lambda x, y, z: [x * y + z])
                self.assertEqual(set(values(grid.GetCellData().GetArray("rank"))), {0, 1, 2})
                regions = values(grid.GetCellData().GetArray("region"))
                self.assertEqual(regions, [1 if x[0] < 1 else 7 for x, _ in samples(grid)])
                self.assertEqual(values(grid.GetFieldData().GetArray("<l&r> µ")), [1])
        written = {path.name for path in self.folder.glob("a *")}
        self.assertEqual(written, {name + end for end in (".pvtu", ".vtu", "_0.vtu", "_1.vtu", "_2.vtu")})

    def test_ranks_without_cells(self):
        for name in ("out.pvtu", "out.vtu"):
            grid = self.solve(name, problem="poisson", box="1,1", exact="x*y", ranks=2)
            self.assert_fields(grid, u=lambda x, y, z: [x * y])

    def test_a_failed_write_leaves_the_earlier_files(self):
        options = {"problem": "poisson", "backend": "cpu", "pc_type": "jacobi", "ksp_rtol": 0.5}
        for name in ("out.pvtu", "out.vtu"):
            self.assertEqual(run(**options, box="2,2", output=self.folder / name).returncode, 0)
            before = {path: path.read_bytes() for path in self.folder.iterdir()}
            self.assert_refused("Cannot write", **options, box="200,200", output=self.folder / name, most_bytes=1 << 24)
            self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


if __name__ == "__main__":
    unittest.main()
