#!/usr/bin/env python3
"""Judges many generated and Csmith programs on all cores, and fails if any shows a fault.

Each batch of seeds is a process of its own. What a batch leaves unjudged, because it died or hung, is run again seed by
seed, so one such program counts as one crash and costs no other.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# As tests/support/campaign.rs names them.
FAULTS = ["wrong proved", "wrong violated", "crashes", "runs unlike gcc's"]
BATCH_SECONDS = 600
LEAST_CLEARED = 0.7


@dataclass(frozen=True)
class Kind:
    name: str
    suite: str
    test: str
    batch: int


GENERATED = Kind("Generated", "soundness", "no_run_fails_without_a_finding", 50)
CSMITH = Kind("Csmith", "differential", "csmith_programs", 10)


def build(cargo_flags: list[str]) -> dict[str, str]:
    """Gives each suite's executable."""
    command = ["cargo", "test", "--no-run", "--message-format=json-render-diagnostics", *cargo_flags]
    command += [f"--test={kind.suite}" for kind in (GENERATED, CSMITH)]
    output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    built = [json.loads(line) for line in output.splitlines()]
    return {each["target"]["name"]: each["executable"] for each in built if each.get("profile", {}).get("test")}


def judge(executable: str, kind: Kind, seeds: range) -> Counter[str]:
    settings = {"SUREC_FIRST_SEED": str(seeds.start), "SUREC_PROGRAMS": str(len(seeds)), "RAYON_NUM_THREADS": "1"}
    command = ["timeout", "--foreground", str(BATCH_SECONDS), executable, kind.test, "--nocapture"]
    ran = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True, errors="replace")
    lines = (line.split(maxsplit=2) for line in ran.stdout.splitlines() if line.startswith("tally "))
    tallies = {int(seed): Counter[str](json.loads(counts)) for _, seed, counts in lines}
    if len(seeds) == 1 and not tallies:
        print(f"{kind.name} seed {seeds.start}: the test ended with status {ran.returncode}\n{ran.stderr}", flush=True)
        return Counter(programs=1, crashes=1)
    if faulty := [seed for seed, tally in tallies.items() if any(tally[fault] for fault in FAULTS)]:
        print(f"{kind.name} seeds {faulty} show faults:\n{ran.stderr}", flush=True)
    missing = [judge(executable, kind, range(seed, seed + 1)) for seed in seeds if seed not in tallies]
    return sum([*tallies.values(), *missing], Counter[str]())


def campaign(executable: str, kind: Kind, seeds: range, jobs: int) -> Counter[str]:
    batches = [seeds[at : at + kind.batch] for at in range(0, len(seeds), kind.batch)]
    total = Counter[str]()
    with ThreadPoolExecutor(jobs) as pool:
        for done, tally in enumerate(pool.map(lambda batch: judge(executable, kind, batch), batches), 1):
            total += tally
            if done % 20 == 0:
                print(f"{kind.name}: {faults(total)}", flush=True)
    return total


def faults(total: Counter[str]) -> str:
    return ", ".join(f"{total[name]} {name}" for name in ["programs", *FAULTS])


def cpu_minutes() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) / 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True, help="the first seed")
    parser.add_argument("--generated", type=int, required=True)
    parser.add_argument("--csmith", type=int, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("cargo_flags", nargs="*")
    options = parser.parse_args()
    executables = build(options.cargo_flags)
    building = cpu_minutes()
    csmith, generated = (
        campaign(executables[kind.suite], kind, range(options.seed, options.seed + count), options.jobs)
        for kind, count in [(CSMITH, options.csmith), (GENERATED, options.generated)]
    )
    cleared, unfailing = generated["cleared functions"], generated["unfailing functions"]
    print(f"\nTotals from seed {options.seed}, in {cpu_minutes() - building:.1f} CPU minutes")
    print(f"Generated: {faults(generated)}")
    print(f"  {cleared} of the {unfailing} functions that never failed are cleared ({cleared / max(unfailing, 1):.1%})")
    print(f"  {generated['judged failures']} failing runs judged, {generated['native runs']} runs repeated under gcc")
    print(f"Csmith: {faults(csmith)}")
    print(f"  {csmith['too long']} of them skipped as too long")
    is_faulty = any(total[fault] for total in (generated, csmith) for fault in FAULTS)
    return int(is_faulty or cleared < LEAST_CLEARED * unfailing)


if __name__ == "__main__":
    sys.exit(main())
