#!/usr/bin/env python3
"""Breaks the trusted code on purpose, one way at a time, and fails unless the tests notice each.

All mutations go into one copy of the source, each behind a switch, so it is built only once.
Arguments name the mutations to try; the default is all.
"""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "target" / "mutations"
# Cheapest first.
SUITES = ["surec", "interpreter", "cases", "soundness", "differential", "workflows"]
# The choice is in a file, because some tests give surec an empty environment.
SWITCH = """
pub(crate) fn mutated(name: &str) -> bool {
    static CHOSEN: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/chosen")).unwrap());
    *CHOSEN == name
}
"""


@dataclass
class Mutation:
    """`text` occurs once in `file`; the expression between its `«` and `»` gives way to `by`."""

    name: str
    file: str
    text: str
    by: str

    def apply(self, source: str) -> str:
        before, rest = self.text.split("«")
        original, after = rest.split("»")
        if source.count(before + original + after) != 1:
            sys.exit(f"{self.name}: its text is not in {self.file} exactly once")
        switched = f'(if crate::mutated("{self.name}") {{ {self.by} }} else {{ {original} }})'
        return source.replace(before + original + after, before + switched + after)


def build(mutations: list[Mutation]) -> dict[str, str]:
    """Gives each suite's executable."""
    sources = {"src/lib.rs": "#![allow(unused_parens)]\n" + (ROOT / "src/lib.rs").read_text() + SWITCH}
    for mutation in mutations:
        sources[mutation.file] = mutation.apply(sources.get(mutation.file) or (ROOT / mutation.file).read_text())
    for name in ["src", "tests", "c-headers"]:
        shutil.rmtree(COPY / name, ignore_errors=True)
        shutil.copytree(ROOT / name, COPY / name, copy_function=shutil.copy)
    for name in ["Cargo.toml", "Cargo.lock"]:
        shutil.copy(ROOT / name, COPY)
    for name in {entry.name for entry in ROOT.iterdir()} - {entry.name for entry in COPY.iterdir()} - {"target", ".git"}:
        (COPY / name).symlink_to(ROOT / name)
    for name, text in sources.items():
        (COPY / name).write_text(text)
    command = ["cargo", "test", "--release", "--locked", "--no-run", "--message-format=json-render-diagnostics", "--lib"]
    command += [f"--test={suite}" for suite in SUITES[1:]]
    output = subprocess.run(command, cwd=COPY, stdout=subprocess.PIPE, text=True, check=True).stdout
    built = [json.loads(line) for line in output.splitlines()]
    return {each["target"]["name"]: each["executable"] for each in built if each.get("profile", {}).get("test")}


def first_to_fail(executables: dict[str, str], mutation: str) -> str | None:
    (COPY / "chosen").write_text(mutation)
    environment = os.environ | {"SUREC_CACHE_DIR": str(COPY / "target/cache")}
    shutil.rmtree(environment["SUREC_CACHE_DIR"], ignore_errors=True)
    for suite in SUITES:
        if subprocess.run([executables[suite]], cwd=COPY, env=environment, capture_output=True).returncode != 0:
            return suite
    return None


def main() -> int:
    table = tomllib.loads(Path(__file__).with_name("mutations.toml").read_text())
    mutations = [Mutation(name, **fields) for name, fields in table.items()]
    executables = build(mutations)
    if suite := first_to_fail(executables, ""):
        sys.exit(f"`{suite}` fails with no mutation")
    names = sys.argv[1:] or list(table)
    missed = 0
    for name in names:
        suite = first_to_fail(executables, name)
        missed += suite is None
        print(f"{name}: noticed by {suite}" if suite else f"{name}: MISSED", flush=True)
    print(f"{len(names) - missed} of {len(names)} mutations noticed")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
