"""Neither a report nor a refusal depends on the number of threads, with files large enough to be split among them."""

import itertools
import os
import random
import struct
from unittest import mock

from harness import ProgramTest, run

CUBES = 12
TRIANGLE, TET = 2, 4
TIMED = ("phases", "per_rank", "kernels_loaded", "kernels_compiled", "threads")


class Block:
    """Tets that fill the unit cube in a random order. Its halves are regions 1 and 2, and its bottom is surface 3."""

    def __init__(self):
        lattice = list(itertools.product(range(CUBES + 1), repeat=3))
        self.tags = {point: tag for tag, point in enumerate(lattice, 1)}
        self.nodes = {tag: [i / CUBES for i in point] for point, tag in self.tags.items()}
        self.groups: dict[int, list[list[int]]] = {3: [], 1: [], 2: []}
        for cube, axes in itertools.product(
            itertools.product(range(CUBES), repeat=3), itertools.permutations(range(3))
        ):
            path = [self.tags[tuple(cube[d] + (d in axes[:steps]) for d in range(3))] for steps in range(4)]
            self.groups[1 + 2 * cube[0] // CUBES].append(path)
            if cube[2] == 0 and axes[2] == 2:
                self.groups[3].append(path[:3])
        for elements in self.groups.values():
            random.Random(1).shuffle(elements)

    def add_node(self, point):
        self.nodes[len(self.nodes) + 1] = point
        return len(self.nodes)

    def sections_2(self, record, binary):
        yield "Nodes", [b"%d\n" % len(self.nodes), *(record("iddd", tag, *x) for tag, x in self.nodes.items())]
        lines, numbers = [b"%d\n" % sum(map(len, self.groups.values()))], itertools.count(1)
        for group, elements in self.groups.items():
            kind = TRIANGLE if group == 3 else TET
            # A binary run may hold a whole group, or one element as in Gmsh's own files.
            lines += [record("iii", kind, len(elements), 2)] if binary and group == 1 else []
            for nodes, number in zip(elements, numbers, strict=False):
                head = [number, kind, 2] if not binary else [number] if group == 1 else [kind, 1, 2, number]
                lines.append(record("i" * (len(head) + 2 + len(nodes)), *head, group, group, *nodes))
        yield "Elements", lines

    def sections_4(self, record, _binary):
        entities = (record("iddddddQiQ", group, 0, 0, 0, 1, 1, 1, 1, group, 0) for group in self.groups)
        yield "Entities", [record("QQQQ", 0, 0, 1, 2), *entities]
        count = len(self.nodes)
        head = [record("QQQQ", 1, count, min(self.nodes), max(self.nodes)), record("iiiQ", 3, 1, 0, count)]
        tags = (record("Q", tag) for tag in self.nodes)
        yield "Nodes", [*head, *tags, *(record("ddd", *x) for x in self.nodes.values())]
        count, numbers = sum(map(len, self.groups.values())), itertools.count(1)
        lines = [record("QQQQ", 3, count, 1, count)]
        for group, elements in self.groups.items():
            lines.append(record("iiiQ", *((2, group, TRIANGLE) if group == 3 else (3, group, TET)), len(elements)))
            lines += [record("Q" * (1 + len(nodes)), next(numbers), *nodes) for nodes in elements]
        yield "Elements", lines

    def encode(self, version=4.1, binary=False):
        def record(layout, *values):
            return struct.pack("=" + layout, *values) if binary else " ".join(map(str, values)).encode() + b"\n"

        head = [f"{version} {int(binary)} 8\n".encode(), *([record("i", 1)] if binary else [])]
        sections = [("MeshFormat", head), *(self.sections_2 if version < 3 else self.sections_4)(record, binary)]
        return b"".join(
            b"$%s\n%s\n$End%s\n" % (name.encode(), b"".join(body), name.encode()) for name, body in sections
        )


FORMATS = list(itertools.product((4.1, 2.2), (False, True)))


def threads(count):
    return mock.patch.dict(os.environ, OMP_NUM_THREADS=str(count))


class ThreadCounts(ProgramTest):
    def save(self, content):
        (self.folder / "block.msh").write_bytes(content)
        return self.folder / "block.msh"

    def results(self, count, **options):
        with threads(count):
            report = self.report(**options)
        return {key: value for key, value in report.items() if key not in TIMED and not key.endswith("seconds")}

    def solve_block(self, count, content):
        return self.results(count, problem="poisson", degree=1, mesh=self.save(content), **self.layers)

    # The solution is z, in layers that lie side by side.
    layers = {"alpha": "1=1;2=3", "dirichlet": "3=0", "source": 0, "neumann": "(z>0.999999)*(1+2*(x>0.5))"}

    def test_every_format_gives_one_report(self):
        block = Block()
        expected = self.solve_block(1, block.encode())
        self.assertEqual((expected["cells"], expected["dofs"]), (6 * CUBES**3, (CUBES + 1) ** 3))
        self.assert_close(expected["energy"], 2, 1e-7)
        for version, binary in FORMATS:
            with self.subTest(version=version, binary=binary):
                self.assertEqual(self.solve_block(3, block.encode(version, binary)), expected)

    def test_scattered_tags_and_repeated_cells_change_nothing(self):
        block = Block()
        expected = self.solve_block(1, block.encode())
        block.nodes = {tag * 7919 % 10007: x for tag, x in block.nodes.items()}
        for elements in block.groups.values():
            elements[:] = [[tag * 7919 % 10007 for tag in nodes] for nodes in elements]
            elements += [nodes[::-1] for nodes in elements[::3]]
        self.assertEqual(self.solve_block(3, block.encode()), expected)

    def test_multigrid(self):
        cases = ({"problem": "maxwell", "mesh": self.save(Block().encode())}, {"problem": "poisson", "box": "24,24,24"})
        for options in cases:
            with self.subTest(options["problem"]):
                one, three = (self.results(count, degree=1, pc_type="curlewmg", **options) for count in (1, 3))
                self.assertEqual(one, three)

    def check_refusal(self, message, content):
        errors = set()
        for count in (1, 3):
            with threads(count):
                result = run(mesh=self.save(content), backend="cpu")
            self.assertEqual(result.returncode, 2, result.stdout + result.stderr)
            errors.add(result.stderr)
        self.assertEqual(len(errors), 1, errors)
        self.assertIn(message, errors.pop())

    def test_damage_deep_in_a_block(self):
        block = Block()
        self.check_refusal("damaged in its $Nodes", block.encode().replace(b"\n0.75 0.5 0.5\n", b"\n0.75 0.5x 0.5\n"))
        self.check_refusal("damaged in its $Elements", block.encode()[:-9000])
        block.groups[2][3000][1] = len(block.nodes) + 1
        for version, binary in FORMATS:
            self.check_refusal("damaged in its $Elements", block.encode(version, binary))

    def test_a_third_cell_on_a_side_far_from_its_centre(self):
        block = Block()
        side = [block.tags[point] for point in ((1, 1, 1), (2, 1, 1), (2, 2, 1))]
        block.groups[1].append([*side, block.add_node([3.9, 3.9, 3.9])])
        self.check_refusal("shares a side with several cells", block.encode())

    def test_halves_that_share_no_nodes(self):
        block = Block()
        copies = {tag: block.add_node(block.nodes[tag]) for point, tag in block.tags.items() if 2 * point[0] == CUBES}
        block.groups[2] = [[copies.get(tag, tag) for tag in nodes] for nodes in block.groups[2]]
        block.groups[3] = [nodes for nodes in block.groups[3] if block.nodes[nodes[0]][0] < 0.5]
        self.check_refusal("without sharing its nodes", block.encode())
