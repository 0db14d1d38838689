#!/usr/bin/env python3
"""Checks that imports run one way inside each crate. Usage: check_layers.py [CRATE_FOLDER...]

A crate's root lists its layers in its doc comment, lowest first:

    //! 1. `cpu`, `wipe`: what they are for.

A module imports only those named before it. No files import each other in a circle, where a
`pub use` counts like any import, and nothing is imported through the root. Unit tests are exempt.
A crate that is not published may leave out the list.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

Module = tuple[str, ...]

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \bb?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'
        | \bpub\s*\(in\b[^)]*\)""",
    re.VERBOSE | re.DOTALL,
)
TOKEN = re.compile(r"::|\w+|\S")
TEST_ONLY = re.compile(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*mod\b")


def listed_layers(root: str) -> list[str]:
    doc = "\n".join(line[3:] for line in root.splitlines() if line.startswith("//!"))
    heads = re.findall(r"^ *\d+\. +(\[?`[^:]*):", doc, re.MULTILINE)
    return [name for head in heads for name in re.findall(r"`(\w+)/?`", head)]


def read_tree(tokens: list[str], prefix: Module = ()) -> Iterator[tuple[Module, str]]:
    """Consumes a path or `use` tree from the end of the list. Gives each path and its new name."""
    path = prefix
    while tokens[-1] != "{":
        if tokens[-1] != "::":
            word = tokens.pop()
            path += () if word == "self" and prefix else (word,)
        if tokens[-1] != "::" or tokens[-2] == "<":
            yield path, tokens[-2] if tokens[-1] == "as" else path[-1]
            return
        tokens.pop()
    tokens.pop()
    while tokens[-1] != "}":
        yield from read_tree(tokens, path)
        if tokens[-1] == "as":
            del tokens[-2:]
        if tokens[-1] == ",":
            tokens.pop()
    tokens.pop()


def paths_in(file: Module, source: str) -> Iterator[tuple[Module, Module, str | None]]:
    """Each path in a file: the module it stands in, its words, and the name that a `use` binds."""
    code = TEST_ONLY.sub("test_only_mod", NOT_CODE.sub(" ", source))
    tokens = [";", ";", *reversed(TOKEN.findall(code))]
    # For each open brace, the module inside it, or None inside unit tests.
    scopes: list[Module | None] = [file]
    while len(tokens) > 2:
        scope, token = scopes[-1], tokens[-1]
        if token in ("mod", "test_only_mod") and tokens[-3] == "{":
            scopes.append((*scope, tokens[-2]) if scope is not None and token == "mod" else None)
            del tokens[-3:]
        elif (is_use := token == "use" and tokens[-2] != "<") or tokens[-2] == "::":
            if is_use or not token.isidentifier():
                tokens.pop()
            for path, name in read_tree(tokens):
                if scope is not None:
                    yield scope, path, name if is_use else None
        elif tokens.pop() == "{":
            scopes.append(scope)
        elif token == "}":
            scopes.pop()


def imports(file: Module, sources: dict[Module, str]) -> Iterator[tuple[Module, Module]]:
    """Each path from a file into its crate, and the file where that path ends."""
    paths = list(paths_in(file, sources[file]))
    bound: dict[str, Module] = {}
    for scope, path, name in sorted(paths, key=lambda entry: entry[2] is None):
        if path[0] == "crate":
            path = path[1:]
        elif path[0] in ("self", "super") or (*scope, path[0]) in sources:
            words = tuple(word for word in path if word not in ("self", "super"))
            path = scope[: len(scope) - path.count("super")] + words
        elif path[0] in bound:
            path = bound[path[0]] + path[1:]
        else:
            continue
        if name and path in sources:
            bound[name] = path
        yield path, next(path[:n] for n in range(len(path), -1, -1) if path[:n] in sources)


def problems(sources: dict[Module, str], needs_list: bool = True) -> Iterator[str]:
    layers = listed_layers(sources[()])
    tops = {module[0] for module in sources if module}
    if layers or needs_list:
        yield from (f"`{name}` is in no layer" for name in sorted(tops - set(layers)))
        yield from (f"the layers name `{n}`, which is no module" for n in layers if n not in tops)

    graph: dict[str, set[str]] = {}
    for file in filter(None, sources):
        name = "::".join(file)
        for path, target in sorted(set(imports(file, sources))):
            if not target:
                yield f"{name} takes `{'::'.join(path)}` from the crate's root"
            elif {file[0], target[0]} <= set(layers) and (
                layers.index(target[0]) > layers.index(file[0])
            ):
                yield f"{name} imports `{'::'.join(path)}`, which is listed after it"
            elif target != file:
                graph.setdefault(name, set()).add("::".join(target))
    while True:
        try:
            return TopologicalSorter(graph).prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle: " + " -> ".join(circle)
            graph[circle[0]].remove(circle[1])


def read_crate(folder: Path) -> dict[Module, str]:
    sources = {}
    for path in sorted((folder / "src").rglob("*.rs")):
        module = path.relative_to(folder / "src").with_suffix("").parts
        if "tests" not in module:
            is_folder = module[-1] == "mod" or module in (("lib",), ("main",))
            sources[module[:-1] if is_folder else module] = path.read_text()
    return sources


def catches_planted_faults() -> None:
    sound: dict[Module, str] = {
        (): "//! 1. `low`, `high`: both.\npub use high::Thing;",
        ("low",): "pub use a::A; #[cfg(test)] mod tests { use crate::high::Thing; }",
        ("low", "a"): "use super::b::{self, B as C}; // crate::high::Thing",
        ("low", "b"): 'mod inner { use super::B; } const S: &str = "crate::Thing";',
        ("high",): "use crate::{low::A, low::b::*};",
    }
    assert not list(problems(sound))
    for module, planted, expected in [
        (("low", "b"), "use super::{a::{A as D}};", "a circle"),
        (("low", "b"), "use super::A;", "a circle"),
        (("low", "b"), "use crate::low as l; fn f() { l::a::g::<u8>() }", "a circle"),
        (("low", "b"), "fn f() { $crate::high::g() }", "listed after"),
        (("low",), "use crate::Thing;", "root"),
        (("low",), "use super::*;", "root"),
        (("new",), "", "no layer"),
    ]:
        found = problems(sound | {module: sound.get(module, "") + "\n" + planted})
        assert any(expected in problem for problem in found), f"missed: {planted}"


def main() -> int:
    catches_planted_faults()
    root = Path(__file__).resolve().parent.parent
    every = [root / "cli", *sorted(path.parent for path in root.glob("crates/*/Cargo.toml"))]
    status = 0
    for folder in [Path(name) for name in sys.argv[1:]] or every:
        is_published = "publish = false" not in (folder / "Cargo.toml").read_text()
        for problem in problems(read_crate(folder), is_published):
            print(f"{folder.name}: {problem}")
            status = 1
    if status == 0:
        print("imports run one way")
    return status


if __name__ == "__main__":
    sys.exit(main())
