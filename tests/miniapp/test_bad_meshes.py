"""A bad mesh file gets one message, and exit status 2. tests/mesh/files.c has more cases, without the program."""

import gzip

from harness import MESHES, ProgramTest

NODES = ["0 0 0", "1 0 0", "0 1 0", "0 0 1", "1 1 0", "0.2 0.2 0.5"]


def gmsh(*elements):
    """Each element is its type, and then its nodes."""
    nodes = [f"{number} {node}" for number, node in enumerate(NODES, 1)]
    cells = [f"{number} {element.replace(':', ' 0')}" for number, element in enumerate(elements, 1)]
    sections = {"MeshFormat": ["2.2 0 8"], "Nodes": [len(nodes), *nodes], "Elements": [len(cells), *cells]}
    return "".join(f"{line}\n" for name, lines in sections.items() for line in [f"${name}", *lines, f"$End{name}"])


class BadMeshes(ProgramTest):
    def check(self, message, content, name="bad.msh", ranks=(1, 3)):
        path = self.folder / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        for count in ranks:
            with self.subTest(message, ranks=count):
                self.assert_refused(f"{path}: {message}", mesh=path, backend="cpu", ranks=count)

    def test_files(self):
        self.check("Cannot open the mesh (No such file or directory); check the path", None, "absent.h5")
        self.check("The file is empty; save", "", ranks=(1,))
        self.check("The file is not a Gmsh mesh", "Dear reader,\n", ranks=(1,))
        self.check("The file is not a mesh that Gmsh wrote", "Dear reader,\n", "letter.txt", ranks=(1,))

    def test_intact_files_that_are_not_read(self):
        packed = gzip.compress((MESHES / "groups.msh").read_bytes())
        self.check("The file is compressed with gzip; unpack", packed, "groups.msh.gz")
        self.check("The file is compressed with gzip; unpack", packed, ranks=(1,))
        self.check("The file holds only one partition", (MESHES / "groups_split_1.msh").read_bytes())

    def test_pieces_that_are_not_fused(self):
        for ranks in (1, 3):
            for message, name in ("in region 'disk' without sharing", "disk_touching"), ("region 7 over", "inclusion"):
                self.assert_refused(message, mesh=MESHES / f"{name}.msh", backend="cpu", ranks=ranks)

    def test_truncated_files(self):
        text, binary = ((MESHES / name).read_bytes() for name in ("groups.msh", "groups_binary.msh"))
        self.check("The file is truncated or damaged in its $Elements section; save", text[:-99], ranks=(1,))
        self.check("The file is truncated or damaged in its $Elements section; save", binary[:-99])
        self.check("The file is not a mesh that Gmsh wrote or this PETSc reads", b"\x89HDF\r\n\x1a\n\0\0", "cut.h5")

    def test_cells(self):
        self.check("The mesh has no cells; mesh it", gmsh("1: 1 2"), ranks=(1,))
        self.check("The mesh is a surface in 3D; mesh the volume", gmsh("2: 2 3 4"), ranks=(1,))
        self.check("The mesh has pyramid cells, which are not supported; mesh with", gmsh("7: 1 2 5 3 4"), ranks=(1,))
        self.check("The tet at (0.5, 0.5, 0) is flat or tangled; refine", gmsh("4: 1 2 3 5"))
        self.check("The tet at (0.3, 0.3, 0.125) is tangled with a", gmsh("4: 1 2 3 4", "4: 1 2 3 6"), ranks=(1,))

    def test_a_tangled_box(self):
        self.assert_refused("is tangled; use a smaller jitter", cell="tet", jitter=0.99, backend="cpu", ranks=3)
