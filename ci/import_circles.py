"""Fails if files of the crate import each other in a circle, and names them.

A name counts for the file that defines it, so a `mod.rs` that only re-exports it imports nothing.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

Name = tuple[str, ...]

USE = re.compile(r"^ *(pub\S* )?use ([^;]+);", re.MULTILINE)
# A macro's `$crate::` paths belong to the file that calls it.
PATH = re.compile(r"(?<![\w:$])(?:\w+::)+\w+")


def module_of(file: Path) -> Name:
    return tuple(part for part in file.with_suffix("").parts[1:] if part not in ("mod", "main"))


def code_of(file: Path) -> str:
    before_tests = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", file.read_text(encoding="utf-8"))[0]
    return re.sub(r"//.*", "", before_tests)


def paths_in(tree: str) -> Iterator[str]:
    """`a::b` and `a::c` for `a::{b, c}`."""
    stems = [""]
    for token in re.findall(r"[\w:]*\{|\}|[\w:*]+(?: as \w+)?", tree):
        if token.endswith("{"):
            stems.append(stems[-1] + token[:-1])
        elif token == "}":
            stems.pop()
        else:
            yield (stems[-1] + token.split(" ")[0]).removesuffix("::self")


class Crate:
    def __init__(self) -> None:
        sources = (file for file in Path("src").rglob("*.rs") if not file.stem.endswith("tests"))
        self.files = {module_of(file): file for file in sources}
        self.exports: dict[Name, Name] = {}
        self.used = {module: list(self.read(module)) for module in self.files}

    def absolute(self, module: Name, path: str) -> Name | None:
        """None for a path that leads out of the crate."""
        first, *rest = path.split("::")
        if first == "super":
            return self.absolute(module[:-1], "::".join(rest if rest[:1] == ["super"] else ["self", *rest]))
        if first in ("crate", "self"):
            return (*(module if first == "self" else ()), *rest)
        return (*module, first, *rest) if (*module, first) in self.files else None

    def read(self, module: Name) -> Iterator[Name]:
        code = code_of(self.files[module])
        body = re.sub(r"\bmod \w+;", "", USE.sub("", code))
        for is_public, tree in USE.findall(code):
            for name in filter(None, (self.absolute(module, path) for path in paths_in(tree))):
                if is_public:
                    self.exports[(*module, name[-1])] = name
                if not is_public or name[-1] in re.findall(r"\w+", body):
                    yield name
        yield from filter(None, (self.absolute(module, path) for path in PATH.findall(body)))

    def home(self, name: Name) -> Path:
        module = next(name[:end] for end in range(len(name), -1, -1) if name[:end] in self.files)
        exported = self.exports.get(name[: len(module) + 1], name)
        return self.files[module] if exported == name or name == module else self.home(exported)

    def imports(self) -> dict[Path, set[Path]]:
        return {file: set(map(self.home, self.used[module])) - {file} for module, file in self.files.items()}


if __name__ == "__main__":
    try:
        graphlib.TopologicalSorter(Crate().imports()).prepare()
    except graphlib.CycleError as error:
        sys.exit("these files import each other: " + " -> ".join(map(str, reversed(error.args[1]))))
