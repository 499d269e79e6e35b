"""Times surec, and prints the tables of docs/performance.md."""

import argparse
import json
import os
import random
import shlex
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from cost import Command, measure, median_wall, output, start
from generate import generate
from plot import dot_plot

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
EDITS = 30
SHARDS = 4


def table(title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


class Bench:
    def __init__(self, surec: Path, projects: list[Path], scratch: Path, plot: Path):
        self.surec, self.projects, self.scratch, self.plot = surec, projects, scratch, plot

    def generated(self, lines: int) -> Path:
        folder = self.scratch / f"generated-{lines}"
        if not folder.exists():
            generate(folder, lines)
        return folder

    def cold(self, *options: str) -> Command:
        return [self.surec, "check", "--no-cache", "--format", "json", *options]

    def start_up(self) -> None:
        commands: list[Command] = [["gcc", "-fsyntax-only"], [self.surec, "check", "--no-cache"]]
        gcc, own = (median_wall([*command, "off_by_one.c"], SAMPLES, 51) for command in commands)
        row = ["samples/off_by_one.c", f"{own * 1000:.1f} ms", f"{gcc * 1000:.1f} ms", f"{own / gcc:.1f}x"]
        table("Start-up", ["File", "surec", "gcc -fsyntax-only", "Ratio"], [row])

    def peers(self) -> None:
        seconds = {project.name: self.beside_peers(project) for project in self.projects}
        if not seconds:
            return
        self.plot.write_text(dot_plot(seconds, "CPU seconds on one thread, with no cache"))
        tools = list(next(iter(seconds.values())))
        seconds["All"] = {tool: sum(row[tool] for row in seconds.values()) for tool in tools}
        rows = (
            [name, *(f"{row[tool]:.2f}" for tool in tools), f"{row['clang --analyze'] / row['surec']:.1f}x"]
            for name, row in seconds.items()
        )
        table("CPU seconds beside other tools", ["Project", *tools, "clang / surec"], rows)

    def beside_peers(self, project: Path) -> dict[str, float]:
        peers: dict[str, Callable[[list[str]], Command]] = {
            "clang --analyze": lambda flags: ["clang-19", "--analyze", "--analyzer-output", "text", *flags],
            "gcc -fanalyzer": lambda flags: ["gcc", "-fanalyzer", "-c", "-o", os.devnull, *flags],
            "cppcheck": lambda flags: ["cppcheck", "--language=c", *(it for it in flags if it[:2] in ("-I", "-D"))],
        }
        seconds = {"surec": measure(self.cold("-j1"), project).cpu, **dict.fromkeys(peers, 0.0)}
        for line in output([self.surec, "check", "--dump", "commands"], project).splitlines():
            _cd, folder, _and, _compiler, *flags, file = shlex.split(line)
            for name, command in peers.items():
                seconds[name] += measure([*command([*flags, "-xc"]), file], Path(folder)).cpu
        return seconds

    def threads(self) -> None:
        def row(name: str, one: float, two: float, megabytes: float) -> list[str]:
            return [name, duration(one), duration(two), f"{one / two:.2f}x", f"{megabytes:.0f} MB"]

        figures = []
        for project in self.projects or [self.generated(10_000)]:
            one, two = (measure(self.cold(jobs), project) for jobs in ("-j1", "-j2"))
            figures.append((project.name, one.wall, two.wall, max(one.megabytes, two.megabytes)))
        _, ones, twos, peaks = zip(*figures)
        figures.append(("All", sum(ones), sum(twos), max(peaks)))
        table("Threads and memory", ["Project", "One thread", "Two", "Speed-up", "Peak"], (row(*it) for it in figures))

    def edits(self) -> None:
        rows = (self.commit_edits(project) for project in self.projects or [self.generated(10_000)])
        table("One function edited, through the git hook", ["Project", "Median", "Worst", "Median CPU", "Worst CPU", "Worst function"], rows)

    def commit_edits(self, project: Path) -> list[str]:
        """Adds a line to one function after another, and commits each."""
        copy = self.scratch / "edited" / project.name
        shutil.copytree(project, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        git = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
        check = [self.surec, "check", "--write-baseline", "surec.baseline", "--format", "json"]
        functions = json.loads(output(check, copy))["functions"]
        setup: list[Command] = [[*git, "init"], [*git, "add", "."], [*git, "commit", "-m", "Start"], [self.surec, "hook", "install"]]
        for command in setup:
            measure(command, copy)
        times = []
        for function in random.Random(1).sample(functions, min(EDITS, len(functions))):
            file = copy / function["file"]
            lines = file.read_bytes().splitlines(keepends=True)
            head, rest = b"".join(lines[: function["line"] - 1]), b"".join(lines[function["line"] - 1 :])
            file.write_bytes(head + rest.replace(b"{", b"{\n    int edited = 1; (void)edited;", 1))
            times.append((measure([*git, "commit", "-am", "Edit"], copy), function["name"]))
            file.write_bytes(head + rest)
        walls, cpus = [cost.wall for cost, _ in times], [cost.cpu for cost, _ in times]
        figures = (duration(pick(it)) for it in (walls, cpus) for pick in (statistics.median, max))
        return [project.name, *figures, f"`{times[cpus.index(max(cpus))][1]}`"]

    def scale(self) -> None:
        def row(lines: int) -> list[str]:
            project, check = self.generated(lines), [self.surec, "check"]
            cold = measure(check, project)
            unchanged = median_wall(check, project, 11)
            file = project / "src/0/m0.c"
            original = file.read_text()
            file.write_text(original.replace("\n{", "\n{\n    int edited = 1; (void)edited;", 1))
            edited = measure(check, project)
            file.write_text(original)
            times = [duration(unchanged), duration(edited.cpu)]
            return [f"{lines:,}", duration(cold.wall), duration(cold.cpu), f"{cold.megabytes:.0f} MB", *times]

        table("Scale", ["Lines", "Cold", "CPU", "Peak", "Nothing changed", "One edit, CPU"], map(row, (100_000, 1_000_000)))

    def shards(self) -> None:
        project = self.generated(100_000)
        check: Command = [self.surec, "check", "--cache-dir", self.scratch / "shards", "-j1"]
        children = [start([*check, "--shard", f"{part}/{SHARDS}"], project) for part in range(1, SHARDS + 1)]
        usages = [os.wait4(child.pid, 0)[2] for child in children]
        last, whole = measure(check, project), measure([self.surec, "check", "--no-cache", "-j1"], project)
        is_same = output([*check, "--format", "json"], project) == output(self.cold(), project)
        dearest = max(usage.ru_utime + usage.ru_stime for usage in usages)
        row = [duration(whole.cpu), duration(dearest), duration(last.cpu), "yes" if is_same else "no"]
        table("Four shards of 100,000 lines, in CPU time", ["One run", "Dearest shard", "Last run", "Same report"], [row])

    def commands(self) -> None:
        projects = [self.generated(500), self.generated(10_000)]
        rows: dict[str, list[str]] = {}
        for project in projects:
            file = project / "src/0/m0.c"
            file.write_text(file.read_text().replace("frame[2] & 7", "frame[2] % 9", 1))
            line = file.read_text().partition("frame[2] % 9")[0].count("\n") + 1
            commands = [["check", "--format", name] for name in ("human", "gcc", "json", "sarif", "gitlab")]
            commands += [["infer"], ["infer", "--diff"], ["report", "-o", "report"]]
            commands += [[name, f"src/0/m0.c:{line}"] for name in ("explain", "replay")]
            commands += [["instance", "m0_0_scale", "result > 7"], ["instrument", "--inferred", "src/0/m0.c"]]
            for command in commands:
                measure([self.surec, *command], project)
                cpus = (measure([self.surec, *command, *cache], project).cpu for cache in (["--no-cache"], []))
                label = " ".join(word for word in command if not word.startswith(("src", "m0", "result")))
                rows.setdefault(f"`{label}`", []).extend(map(duration, cpus))
        columns = ["Command", "500 lines", "With the cache", "10,000 lines", "With the cache"]
        table("Each command, in CPU time", columns, ([name, *cells] for name, cells in rows.items()))


def main() -> None:
    parts = ["start_up", "peers", "threads", "edits", "scale", "shards", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("surec", type=Path)
    parser.add_argument("projects", type=Path, nargs="*", help="folders that each have a surec.toml")
    parser.add_argument("--only", action="append", choices=parts)
    parser.add_argument("--plot", type=Path, default=Path("performance.svg"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SUREC_CACHE_DIR"] = f"{scratch}/cache"
        projects = [project.resolve() for project in arguments.projects]
        bench = Bench(arguments.surec.resolve(), projects, Path(scratch), arguments.plot)
        for part in arguments.only or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
