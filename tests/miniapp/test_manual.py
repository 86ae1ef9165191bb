"""The README's commands run, and the manual's links lead somewhere."""

import os
import re
import shlex
import subprocess

from harness import TESTS, ProgramTest, command_for

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(page):
    blocks = re.findall(r"(?ms)^```sh\n(.*?)^```", page.read_text())
    return [line for block in blocks for line in block.replace("\\\n", "").splitlines()]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(ProgramTest):
    def start(self, line):
        """Under `./run test` the line runs as written. Elsewhere ./run would make a build of its own."""
        words = shlex.split(line, comments=True)
        self.assertEqual(words[0], "./run")
        if os.environ.get("CURLEW_BUILD") == os.path.dirname(os.environ["CURLEW"]):
            command = ["bash", "-c", line]
        elif words[1:2] == ["-n"]:
            command = command_for(*words[3:], ranks=int(words[2]))
        else:
            command = command_for(*words[1:])
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, stdin=subprocess.DEVNULL)

    def test_the_commands_of_the_readme(self):
        for name in ("run", "examples", "tests"):
            (self.folder / name).symlink_to(ROOT / name)
        lines = commands_in(ROOT / "README.md")
        lines.remove("./run test")  # which is what runs this
        self.assertGreater(len(lines), 3)
        for line in lines:
            with self.subTest(line):
                result = self.start(line)
                self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
                self.assertRegex(result.stdout, r"(?m)^(Solver .*: converged|FOM )")
                for name in re.findall(r"-output (\S+)", line):
                    self.assertTrue((self.folder / name).is_file())

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, path=path, anchor=anchor):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text()
        self.assertEqual([page.name for page in PAGES[1:] if f"](docs/{page.name}) |" not in readme], [])
