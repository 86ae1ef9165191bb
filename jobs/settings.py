"""The INI files that describe studies and machines."""

import configparser
import math
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

# The word after one of these is a name or a path, which may start with # or ;.
NAMING_OPTIONS = "mesh|qfunction|output|options_file|kernel_cache|alpha|beta|source|dirichlet|neumann|capacitance|flux"
# Quotes and escapes are a shell's. They are matched first, so that no comment starts within them.
KEPT_OR_COMMENT = re.compile(
    rf"""( '[^']*' | "(?:\\.|[^"\\])*" | \\.[\#;]? | (?<!\S)-(?:{NAMING_OPTIONS})\s+[\#;](?=\S) )
        | (?:^|[^\S\n]+)[\#;][^\n]*""",
    re.VERBOSE | re.DOTALL,
)
SHELL_KEYS = ("setup",)  # the shell knows # already, and ; parts its commands


class BadInput(Exception):
    """The driver prints its message and exits with 2."""


@dataclass
class Section:
    path: Path
    values: dict[str, str]

    def allow(self, keys: Iterable[str]) -> None:
        if unknown := sorted(self.values.keys() - keys):
            raise BadInput(f"{self.path}: '{unknown[0]}' is not one of {', '.join(keys)}")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.values.get(key) or default
        if value is None:
            raise BadInput(f"{self.path}: '{key}' is missing")
        return value

    def choice(self, key: str, choices: Iterable[str]) -> str:
        if self.text(key) not in choices:
            raise BadInput(f"{self.path}: '{key}' must be one of {', '.join(choices)}")
        return self.text(key)

    def lines(self, key: str) -> list[str]:
        return [line for line in self.text(key, "").splitlines() if line]

    def words(self, key: str) -> list[str]:
        """Split as by a shell, but with nothing expanded."""
        try:
            return shlex.split(self.text(key, ""))
        except ValueError as error:
            raise BadInput(f"{self.path}: in '{key}': {error}") from None

    def numbers(self, key: str, default: str | None = None, least: float = 0) -> list[float]:
        try:
            numbers = [float(word) for word in self.text(key, default).replace(",", " ").split()]
        except ValueError:
            numbers = [math.nan]
        if not all(least <= number < math.inf for number in numbers):
            raise BadInput(f"{self.path}: '{key}' takes numbers of at least {least:g}")
        return list(dict.fromkeys(numbers))

    def counts(self, key: str, default: str | None = None) -> list[int]:
        numbers = self.numbers(key, default, least=1)
        if not all(number.is_integer() for number in numbers):
            raise BadInput(f"{self.path}: '{key}' takes whole numbers")
        return [int(number) for number in numbers]


def find(name: str, folder: str) -> Path:
    """A file, or one of those that are shipped in this folder."""
    shipped = {path.stem: path for path in sorted((Path(__file__).parent / folder).glob("*.ini"))}
    if Path(name).is_file():
        return Path(name).resolve()
    if name not in shipped:
        raise BadInput(f"'{name}' is neither a file nor one of the {folder}: {', '.join(shipped)}")
    return shipped[name].resolve()


def drop_comments(values: Mapping[str, str]) -> dict[str, str]:
    """A comment starts with a word that starts with # or ; outside quotes, and ends with its line."""
    return {
        key: value if key in SHELL_KEYS else KEPT_OR_COMMENT.sub(r"\1", value).strip() for key, value in values.items()
    }


def read(path: Path, *names: str) -> list[Section]:
    """The sections of these names, which are empty if the file lacks them."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.SECTCRE = re.compile(r"\[(?P<header>[^]]+)\]")  # a comment after it may hold brackets
    try:
        parser.read_string(path.read_text(encoding="utf-8-sig"), str(path))
    except (configparser.Error, UnicodeError) as error:
        raise BadInput(f"{path}: {error}") from None
    Section(path, dict.fromkeys(parser.sections(), "")).allow(names)
    return [Section(path, drop_comments(parser[name]) if name in parser else {}) for name in names]
