"""What a command costs."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def start(command: Command, folder: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def measure(command: Command, folder: Path) -> Cost:
    """The cost includes the children that the command waits for. Status 1 means findings; any higher one is a failure."""
    started = time.perf_counter()
    child = start(command, folder)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(map(str, command))} failed in {folder}, with status {child.returncode}")
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def median_wall(command: Command, folder: Path, runs: int) -> float:
    return statistics.median(measure(command, folder).wall for _ in range(runs))


def output(command: Command, folder: Path) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False).stdout
