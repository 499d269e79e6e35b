"""Times surec on samples/algorithms and Frama-C WP on ACSL by Example, and prints the table of docs/performance.md."""

import argparse
import os
import re
import shutil
import statistics
import tempfile
from pathlib import Path

from cost import Command, measure, output

SAMPLES = Path(__file__).resolve().parent.parent / "samples" / "algorithms"
# Each of our files, and the folders of ACSL by Example that hold the same algorithms.
ALGORITHMS = {
    "scanning.c": ["nonmutating/find", "nonmutating/mismatch", "nonmutating/equal", "nonmutating/count"]
    + ["maxmin/max_element", "maxmin/min_element"],
    "bisection.c": ["binarysearch/lower_bound", "binarysearch/upper_bound", "binarysearch/binary_search"],
    "copying.c": ["mutating/fill", "mutating/copy", "mutating/reverse_copy", "mutating/replace_copy"]
    + ["mutating/swap_ranges"],
    "numeric.c": ["numeric/iota", "numeric/accumulate"],
}
WP = [
    *"frama-c -pp-annot -no-unicode -wp -wp-rte -warn-unsigned-overflow -warn-unsigned-downcast -wp-model Typed".split(),
    *"-wp-prover cvc5 -wp-par 1 -wp-timeout 5 -wp-cache none".split(),
    "-cpp-extra-args=-I. -ILogic -Inonmutating/mismatch -Ibinarysearch/lower_bound -Imutating/swap",
]


def configure_why3(folder: Path) -> None:
    """Debian 12's Why3 does not know cvc5, but can drive it as it does CVC4."""
    drivers = Path(output(["why3", "--print-datadir"], folder).strip()) / "drivers"
    driver = (drivers / "cvc4_17.drv").read_text().replace("ALL_SUPPORTED", "ALL")
    (folder / "cvc5.drv").write_text(driver.replace('"cvc4_16', f'"{drivers}/cvc4_16'))
    prover = f'name="CVC5"\nversion="1.0.3"\nshortcut="cvc5"\ndriver="{folder}/cvc5.drv"\n'
    command = 'command="cvc5 --tlimit=%t000 --lang=smt2 %f"\n'
    (folder / "why3.conf").write_text(f"[main]\nmagic=14\n[prover]\n{prover}{command}")
    os.environ["WHY3CONFIG"] = str(folder / "why3.conf")


def median_cpu(command: Command, folder: Path, runs: int) -> float:
    return statistics.median(measure(command, folder).cpu for _ in range(runs))


def theirs(source: Path, folder: Path, runs: int) -> tuple[float, int]:
    """The CPU time, and the number of loop annotations and assertions."""
    command = [*WP, "-wp-fct", source.stem, source]
    if not re.search(r"Proved goals: +(\d+) / \1\b", output(command, folder)):
        raise SystemExit(f"WP does not prove {source}")
    clauses = re.findall(r"loop (?:invariant|assigns|variant)|@ assert", (folder / source).read_text())
    return median_cpu(command, folder, runs), len(clauses)


def ours(surec: Path, file: str, runs: int) -> tuple[float, int]:
    command: Command = [surec, "check", "--no-cache", "-j1", file]
    if "0 violated, 0 unproved" not in output(command, SAMPLES):
        raise SystemExit(f"surec does not prove {file}")
    bodies = "".join(re.findall(r"^\{$.*?^\}$", (SAMPLES / file).read_text(), re.MULTILINE | re.DOTALL))
    return median_cpu(command, SAMPLES, runs), len(re.findall(r"\b(?:keep|decrease|writes|assert|ghost)\(", bodies))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("acsl", type=Path, help="the StandardAlgorithms folder of ACSL by Example")
    parser.add_argument("--surec", type=Path, default=shutil.which("surec"))
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    # Frama-C resolves paths against PWD.
    os.environ["PWD"] = str(arguments.acsl.resolve())
    rows: list[tuple[str, float, int, float, int]] = []
    with tempfile.TemporaryDirectory() as scratch:
        configure_why3(Path(scratch))
        for file, folders in ALGORITHMS.items():
            costs = [theirs(Path(it) / f"{Path(it).name}.c", arguments.acsl, arguments.runs) for it in folders]
            own = ours(arguments.surec.resolve(), file, arguments.runs)
            rows.append((f"`{file}`", sum(it[0] for it in costs), sum(it[1] for it in costs), *own))
    _, wp_times, wp_counts, times, counts = zip(*rows)
    rows.append(("All", sum(wp_times), sum(wp_counts), sum(times), sum(counts)))
    print("| Algorithms of | WP, CPU s | surec, CPU s | Ratio | WP's annotations | surec's |\n|" + " --- |" * 6)
    for name, wp_time, wp_count, time, count in rows:
        print(f"| {name} | {wp_time:.1f} | {time:.3f} | {wp_time / time:.0f} | {wp_count} | {count} |")


if __name__ == "__main__":
    main()
