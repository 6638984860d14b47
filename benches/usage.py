#!/usr/bin/env python3
"""Time `reins usage` beside ccusage on a generated history, and check both tools' totals.

    benches/usage.py --reins target/release/reins --ccusage PATH/TO/ccusage [--mb 1000]

Give ccusage's native binary, node_modules/@ccusage/ccusage-*/bin/ccusage, so that Node's start-up
is not counted against it. The tools take turns, with the logs in the page cache. Both get a
scratch HOME and an empty environment. Exits 1 if reins' totals are wrong.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MAKE_HISTORY = Path(__file__).parent.parent / "tests/rig/make_history.py"
CLASSES = {
    "input": "inputTokens",
    "output": "outputTokens",
    "cache_creation": "cacheCreationTokens",
    "cache_read": "cacheReadTokens",
}
DAILY = ["daily", "--json", "--offline", "--timezone", "UTC"]
STATUS_LINES_PER_ROUND = 40


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    stdout: bytes


class Bench:
    def __init__(self, history: Path, scratch: Path) -> None:
        self.data = scratch / "data"
        self.env = {"HOME": str(history), "XDG_DATA_HOME": str(self.data), "TMPDIR": str(scratch)}
        self.runs: dict[str, list[Run]] = {}

    def time(self, name: str, command: list[str], stdin: bytes = b"") -> None:
        with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as sink:
            source.write(stdin)
            source.seek(0)
            streams = [(os.POSIX_SPAWN_DUP2, source.fileno(), 0), (os.POSIX_SPAWN_DUP2, sink.fileno(), 1)]
            start = time.perf_counter()
            _, status, usage = os.wait4(os.posix_spawn(command[0], command, self.env, file_actions=streams), 0)
            seconds = time.perf_counter() - start
            if status != 0:
                sys.exit(f"failed: {' '.join(command)}")
            sink.seek(0)
            peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            run = Run(seconds, usage.ru_utime + usage.ru_stime, peak_bytes, sink.read())
        self.runs.setdefault(name, []).append(run)

    def medians(self, name: str) -> tuple[float, float, float]:
        """Milliseconds, CPU milliseconds and peak megabytes."""
        runs = self.runs[name]
        return (
            statistics.median(run.seconds for run in runs) * 1e3,
            statistics.median(run.cpu_seconds for run in runs) * 1e3,
            statistics.median(run.peak_bytes for run in runs) / 1e6,
        )

    def is_exact(self, name: str, truth: Json) -> bool:
        expected = {
            day: [sum(agent[kind] for agent in agents.values()) for kind in CLASSES]
            for day, agents in truth["days"].items()
        }
        reports = (json.loads(run.stdout)["daily"] for run in self.runs[name])
        return all(
            {row["period"]: [row[field] for field in CLASSES.values()] for row in rows} == expected for rows in reports
        )


def history_in(folder: Path, megabytes: float) -> Json:
    """The true totals of the history in `folder`, which is written if it is not there."""
    totals = folder / "totals.json"
    if not totals.exists():
        print(f"writing {megabytes:g} MB of logs to {folder}", file=sys.stderr)
        command = [sys.executable, str(MAKE_HISTORY), str(folder), "--mb", str(megabytes)]
        totals.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    truth: Json = json.loads(totals.read_text())
    return truth


def status_input(transcript: Path, replies: int) -> bytes:
    """What Claude Code sends after a reply. Each one differs, so reins has to store each."""
    now = int(time.time())
    return json.dumps({
        "session_id": transcript.stem,
        "transcript_path": str(transcript),
        "cwd": str(transcript.parent),
        "model": {"id": "claude-opus-4-6", "display_name": "Opus 4.6"},
        "cost": {"total_cost_usd": 1.5, "total_api_duration_ms": replies},
        "context_window": {"total_input_tokens": 24_000, "context_window_size": 200_000, "used_percentage": 12},
        "rate_limits": {
            "five_hour": {"used_percentage": 70 + replies / 1000, "resets_at": now + 9000},
            "seven_day": {"used_percentage": 41, "resets_at": now + 200_000},
        },
    }).encode()


def measure(bench: Bench, args: argparse.Namespace, history: Path) -> None:
    reins = str(args.reins.resolve())
    transcript = max(history.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_mtime)
    for turn in range(-1, args.rounds):
        if turn == 0:  # The round before only filled the page cache.
            bench.runs.clear()
        shutil.rmtree(bench.data, ignore_errors=True)
        bench.time("reins, first report", [reins, "usage", *DAILY])
        bench.time("reins, later report", [reins, "usage", *DAILY])
        bench.time("reins, --summary", [reins, "usage", "--summary", "--offline"])
        for replies in range(STATUS_LINES_PER_ROUND):
            bench.time("reins, status line", [reins, "statusline"], status_input(transcript, replies))
        if args.ccusage:
            ccusage = str(args.ccusage.resolve())
            bench.time("ccusage, report", [ccusage, *DAILY])
            uncached = [ccusage, "statusline", "--offline", "--no-cache"]
            bench.time("ccusage, status line", uncached, status_input(transcript, 0))


def report(bench: Bench, truth: Json) -> bool:
    print(f"{truth['bytes'] / 1e6:,.0f} MB in {truth['files']:,} files, {os.cpu_count()} cores, medians\n")
    print("| Command | Time, ms | CPU, ms | Peak memory, MB |\n|---|--:|--:|--:|")
    for name in bench.runs:
        print("| {} | {:,.1f} | {:,.1f} | {:,.0f} |".format(name, *bench.medians(name)))
    print("\nA child's peak memory is never reported below this script's own.")
    if "ccusage, report" in bench.runs:
        peer, first, later = map(bench.medians, ("ccusage, report", "reins, first report", "reins, later report"))
        print(f"First report: 1/{peer[0] / first[0]:.1f} of ccusage's time, 1/{peer[2] / first[2]:.1f} of its memory.")
        print(f"Later reports: 1/{peer[0] / later[0]:.0f} of its time.")
    exact = {name: bench.is_exact(name, truth) for name in bench.runs if name.endswith("report")}
    for name, is_exact in exact.items():
        print(f"{name}: daily totals are {'exact' if is_exact else 'WRONG'}.")
    return all(is_exact for name, is_exact in exact.items() if name.startswith("reins"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--reins", type=Path, default=Path("target/release/reins"))
    parser.add_argument("--ccusage", type=Path, help="without it, only reins is timed")
    parser.add_argument("--mb", type=float, default=1000, help="size of the history (default 1000)")
    parser.add_argument("--history", type=Path, metavar="DIR", help="keep the history here, and reuse it")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    for program in filter(None, (args.reins, args.ccusage)):
        if not os.access(program, os.X_OK):
            parser.error(f"{program} is not an executable file")
    with tempfile.TemporaryDirectory(prefix="reins-bench-") as scratch:
        history = (args.history or Path(scratch, "home")).resolve()
        truth = history_in(history, args.mb)
        bench = Bench(history, Path(scratch))
        measure(bench, args, history)
        return 0 if report(bench, truth) else 1


if __name__ == "__main__":
    sys.exit(main())
