#!/usr/bin/env python3
"""Checks that the libraries still have the public API of the release.

Rustdoc's JSON gives each public path, signature, field, variant, trait implementation and Cargo
feature as a fact, and every fact of the release must still hold. Things that an addition would
break, such as the variants of an exhaustive enum, are facts too. The check errs on the strict side:
it also refuses a signature that became more general.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

RELEASE = "7c31d2a"
PACKAGES = ["sivcrypt-core", "sivcrypt-format", "sivcrypt-research"]
ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
RUSTDOC_FLAGS = ["-Zunstable-options", "--output-format=json", "--document-hidden-items"]
# Stable rustdoc writes JSON only with this.
UNSTABLE = {"RUSTC_BOOTSTRAP": "1"}
UNNAMEABLE_TRAITS = ("Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin")
# What `Api.text` leaves out: it does not bear on a caller, or is a fact of its own.
OMITTED = {"has_body", "is_const", "default_unstable", "value", "const", "discriminant"}

Json = Any


class Api:
    """One crate's facts. A type goes by its public name, preferably one that `release` has too."""

    def __init__(self, document: Json, release: "Api | None" = None) -> None:
        self.index = {int(key): item for key, item in document["index"].items()}
        self.names = {
            int(key): f"{entry['path'][0]}::{entry['path'][-1]}".replace("alloc::", "std::")
            for key, entry in document["paths"].items()
        }
        self.public = dict(self.walk(document["root"], ""))
        known = release.public if release else self.public
        for path in sorted(self.public, key=lambda path: (path not in known, path), reverse=True):
            if self.public[path] in self.index:
                self.names[self.public[path]] = path

    def walk(self, module: int, prefix: str) -> Iterator[tuple[str, int]]:
        for key in self.index[module]["inner"]["module"]["items"]:
            name, use = self.index[key]["name"], self.index[key]["inner"].get("use")
            key, name = (use["id"], use["name"]) if use else (key, name)
            is_glob = use and use["is_glob"]
            if not is_glob:
                yield prefix + name, key
            if key in self.index and "module" in self.index[key]["inner"]:
                yield from self.walk(key, prefix if is_glob else f"{prefix}{name}::")

    def text(self, node: Json) -> str:
        """A type or signature, without ids or the names of parameters."""
        if isinstance(node, list):
            return f"[{', '.join(map(self.text, node))}]"
        if not isinstance(node, dict):
            return str(node)
        if "path" in node and "id" in node:
            return self.names[node["id"]] + (self.text(node["args"]) if node["args"] else "")
        if "is_c_variadic" in node:
            inputs = [["self", kind] if name == "self" else kind for name, kind in node["inputs"]]
            node = node | {"inputs": inputs}
        shown = {key: self.text(value) for key, value in node.items() if key not in OMITTED}
        parts = [f"{k} {v}" for k, v in shown.items() if v not in ("None", "False", "[]", "()")]
        return f"({', '.join(parts)})"

    def facts(self) -> Iterator[str]:
        for path, key in self.public.items():
            if key in self.index:
                yield from self.describe(path, self.index[key])
            else:
                yield f"{path} is {self.names[key]}"

    def describe(self, path: str, item: Json) -> Iterator[str]:
        ((kind, inner),) = item["inner"].items()
        if kind not in ("module", "struct", "enum", "variant", "trait"):
            yield f"{path}: {kind} {self.text(inner)}"
            if kind == "function" and inner["header"]["is_const"]:
                yield f"{path} is const"
            return
        yield f"{path}: {kind} {self.text(inner.get('generics', ''))}"
        members, are_all_public = self.members(kind, inner)
        for member in members:
            yield from self.describe(f"{path}::{member['name']}", member)
        if kind == "trait":
            yield f"{path} has the bounds {self.text(inner['bounds'])}"
            yield f"{path} requires {sorted(m['name'] for m in members if is_required(m))}"
            if inner["is_dyn_compatible"]:
                yield f"{path} is dyn compatible"
        elif are_all_public and "non_exhaustive" not in item["attrs"]:
            yield f"{path} has exactly {sorted(member['name'] for member in members)}"
        if kind == "enum" and all(m["inner"]["variant"]["kind"] == "plain" for m in members):
            value = -1
            for member in members:
                given = member["inner"]["variant"]["discriminant"]
                value = int(given["value"]) if given else value + 1
                yield f"{path}::{member['name']} casts to {value}"
        for key in inner.get("impls", inner.get("implementations", [])):
            yield from self.implementation(path, self.index[key]["inner"]["impl"])

    def members(self, kind: str, inner: Json) -> tuple[list[Json], bool]:
        """The fields, variants or trait items, and whether a caller can name them all."""
        keys, is_whole = [], kind != "module"
        if kind in ("enum", "trait"):
            keys = inner["variants" if kind == "enum" else "items"]
        elif isinstance(inner.get("kind"), dict):
            (keys,) = inner["kind"].values()
            if isinstance(keys, dict):
                keys, is_whole = keys["fields"], not keys["has_stripped_fields"]
        return [self.index[key] for key in keys if key is not None], is_whole and None not in keys

    def implementation(self, path: str, block: Json) -> Iterator[str]:
        trait = block["trait"]
        if block["blanket_impl"] or block["is_negative"]:
            return
        if trait and self.names[trait["id"]].endswith(UNNAMEABLE_TRAITS):
            return
        # `impl<'a> T<'a>` and `impl T<'_>` are the same.
        params = [p for p in block["generics"]["params"] if "lifetime" not in p["kind"]]
        generics = self.text(block["generics"] | {"params": params})
        head = re.sub(r"'(?!static)\w+", "'_", f"{self.text(block['for'])} {generics}")
        if trait:
            head = f"{self.text(trait)} for {head}"
            yield f"{path}: impl {head}"
        for item in (self.index[key] for key in block["items"]):
            if not trait or "assoc_type" in item["inner"]:
                yield from (
                    f"{f} in {head}" for f in self.describe(f"{path}::{item['name']}", item)
                )


def is_required(member: Json) -> bool:
    ((kind, inner),) = member["inner"].items()
    return not inner[{"function": "has_body", "assoc_type": "type", "assoc_const": "value"}[kind]]


def broken(old: Json, new: Json) -> list[str]:
    release = Api(old)
    return sorted(set(release.facts()) - set(Api(new, release).facts()))


def catches_planted_breaks(work: Path) -> None:
    """Each module of a small crate is changed in one way, and all but `fine*` must be reported."""
    changes = {
        "removed": ("pub fn f() {}", "fn f() {}"),
        "argument": ("pub fn f(_: u8) {}", "pub fn f(_: u16) {}"),
        "constness": ("pub const fn f() {}", "pub fn f() {}"),
        "variant": ("pub enum E { A }", "pub enum E { A, B }"),
        "field": ("pub struct S { pub a: u8 }", "pub struct S { pub a: u8, b: u8 }"),
        "method": ("pub struct S; impl S { pub fn f(&self) {} }", "pub struct S;"),
        "derive": ("#[derive(Clone)] pub struct S;", "pub struct S;"),
        "send": ("pub struct S(u8);", "pub struct S(*const u8);"),
        "required": ("pub trait T {}", "pub trait T { fn f(); }"),
        "fine_lifetime": (
            "pub struct S<'a>(&'a u8); impl<'a> S<'a> { pub fn f(&self) {} }",
            "pub struct S<'a>(&'a u8); impl S<'_> { pub fn f(&self) {} }",
        ),
        "fine": (
            "#[non_exhaustive] pub enum E { A } pub fn f(a: E) {}",
            """mod m { #[non_exhaustive] pub enum Moved { A, B } } pub use m::Moved as E;
            #[doc(hidden)] pub const fn f(b: E) {} pub fn g() {}""",
        ),
    }
    documents = []
    for side in (0, 1):
        source = work / "planted.rs"
        source.write_text("".join(f"pub mod {k} {{ {v[side]} }}" for k, v in changes.items()))
        command = ["rustdoc", "--edition=2024", *RUSTDOC_FLAGS, "-o", str(work), str(source)]
        subprocess.run(command, env=os.environ | UNSTABLE, check=True)
        documents.append(json.loads(source.with_suffix(".json").read_text()))
    reported = {fact.split("::")[0] for fact in broken(*documents)}
    breaks = {name for name in changes if not name.startswith("fine")}
    assert reported == breaks, f"of the planted breaks, it reports {reported}"


def cargo(checkout: Path, *arguments: str) -> str:
    # Only rustdoc gets the unstable switch: it would make cargo check the dependencies again.
    wrapper, flags = TARGET / "rustdoc-json", " ".join(RUSTDOC_FLAGS)
    wrapper.write_text(f'#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@" {flags}\n')
    wrapper.chmod(0o755)
    command = ["cargo", *arguments, "--locked", "--quiet"]
    if checkout != ROOT:
        # Both checkouts share the dependencies' builds. Only a profile keeps their own apart.
        command += [f"--config=profile.dev.package.{name}.codegen-units=1" for name in PACKAGES]
    settings = {"CARGO_TARGET_DIR": str(TARGET), "RUSTDOC": str(wrapper)}
    return subprocess.check_output(command, cwd=checkout, env=os.environ | settings, text=True)


def read_checkout(checkout: Path) -> tuple[dict[str, Json], set[str]]:
    """Each package's rustdoc, and the facts about its features."""
    cargo(checkout, "doc", "--no-deps", "--all-features", *(f"-p{name}" for name in PACKAGES))
    documents = {}
    for name in PACKAGES:
        path = TARGET / "doc" / f"{name.replace('-', '_')}.json"
        documents[name] = json.loads(path.read_text())
        path.unlink()
    packages = json.loads(cargo(checkout, "metadata", "--no-deps", "--format-version=1"))[
        "packages"
    ]
    features = {p["name"]: p["features"] for p in packages if p["name"] in PACKAGES}
    return documents, {
        fact
        for name, table in features.items()
        for fact in [f"{name}: feature {feature}" for feature in table]
        + [f"{name}: default feature {feature}" for feature in table.get("default", [])]
    }


def main() -> int:
    TARGET.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        catches_planted_breaks(work)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "x", "-C", work], input=archive, check=True)
        old, old_features = read_checkout(work)
    new, new_features = read_checkout(ROOT)
    lost = [f"{name}: {fact}" for name in PACKAGES for fact in broken(old[name], new[name])]
    lost += sorted(old_features - new_features)
    for fact in lost:
        print(f"true of the release only: {fact}")
    count = sum(len(set(Api(document).facts())) for document in old.values()) + len(old_features)
    print(f"{count - len(lost)} of {count} facts about the released API hold")
    return 1 if lost else 0


if __name__ == "__main__":
    sys.exit(main())
