#!/usr/bin/env python3
"""Measure the distiller beside rtk: throughput, peak memory, and the time added to a small call.

    benches/distill.py --reins target/release/reins [--rtk PATH/TO/rtk] [--mb 1000]

Both tools wrap a stand-in program that prints a generated log from the page cache, with a scratch
HOME and an empty environment. rtk holds its input in memory, several times over: lower --mb on a
small machine. Needs GNU time, because a child of Python inherits Python's peak memory. Exits 1 if
reins loses the failure at the end of a log.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

LAST_LINE = "error: the last line\n"
SMALL_CALLS = 500


@dataclass
class Log:
    name: str
    command: list[str]
    header: str
    line: Callable[[int], str]


CARGO = Log("cargo test", ["cargo", "test"], "running 9 tests\n", lambda n: f"test parser::tests::case_{n} ... ok\n")
LOGS = [
    CARGO,
    Log(
        "pytest -v",
        ["pytest", "-v"],
        "=== test session starts ===\n",
        lambda n: f"tests/test_cart.py::test_adds_item_{n} PASSED".ljust(73) + "[ 50%]\n",
    ),
    Log(
        "go test -v",
        ["go", "test", "-v"],
        "",
        lambda n: f"=== RUN   TestEncodeRecord{n}\n--- PASS: TestEncodeRecord{n} (0.00s)\n",
    ),
    Log("service log", ["make"], "", lambda n: f"2027-01-02 14:37:03 INFO api: GET /orders/{n} 200 in {n % 50} ms\n"),
    Log("unknown lines", ["make"], "", lambda n: f"some ordinary words about item {n} that no rule knows\n"),
    Log("one line", ["make"], "", lambda n: "x" * 70),
]


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.log = scratch / "log"
        self.env = {"HOME": str(scratch), "PATH": f"{scratch}:/usr/bin:/bin", "RTK_TELEMETRY_DISABLED": "1"}

    def prepare(self, log: Log, size: int) -> None:
        """Write about `size` bytes of the log, and a program that prints them."""
        lines = max(1, min(20_000, size // len(log.line(100))))
        block = "".join(log.line(n) for n in range(lines))
        with self.log.open("w") as out:
            out.write(log.header)
            for _ in range(max(1, size // len(block))):
                out.write(block)
            out.write("\n" + LAST_LINE)
        program = self.scratch / log.command[0]
        program.write_text(f"#!/bin/sh\nexec cat '{self.log}'\n")
        program.chmod(0o755)

    def run(self, command: list[str]) -> float:
        with self.log.open() as source, (self.scratch / "out").open("w") as sink:
            start = time.perf_counter()
            subprocess.run(command, stdin=source, stdout=sink, stderr=sink, env=self.env, cwd=self.scratch, check=False)
            return time.perf_counter() - start

    def report(self, name: str, command: list[str]) -> bool:
        """Print one row, and say whether the log's last line came through."""
        figures = self.scratch / "figures"
        seconds = self.run(["/usr/bin/time", "-q", "-f", "%U %S %M", "-o", str(figures), *command])
        user, system, peak_kb = map(float, figures.read_text().split())
        megabytes = self.log.stat().st_size / 1e6
        with (self.scratch / "out").open("rb") as out:
            out.seek(max(0, out.seek(0, 2) - 4096))
            kept_end = LAST_LINE.encode() in out.read()
        rates = f"{megabytes / seconds:>10.0f}{megabytes / max(user + system, 0.01):>10.0f}"
        print(f"{name:<34}{rates}{peak_kb / 1000:>10.1f}  {'yes' if kept_end else 'no'}", flush=True)
        return kept_end

    def report_small_calls(self, commands: dict[str, list[str]]) -> None:
        times: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(SMALL_CALLS):
            for name, command in commands.items():
                times[name].append(self.run(command))
        print(f"\nA 5 KB output, median of {SMALL_CALLS} calls taken in turns")
        for name, seconds in times.items():
            print(f"{name:<34}{statistics.median(seconds) * 1000:>10.2f} ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reins", type=Path, required=True)
    parser.add_argument("--rtk", type=Path)
    parser.add_argument("--mb", type=int, default=1000, help="size of each log")
    args = parser.parse_args()
    reins = str(args.reins.resolve())
    rtk = str(args.rtk.resolve()) if args.rtk else None

    kept_every_end = True
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        print(f"{f'{args.mb} MB of':<34}{'MB/s wall':>10}{'MB/s CPU':>10}{'peak MB':>10}  end kept")
        for log in LOGS:
            bench.prepare(log, args.mb * 1_000_000)
            command = " ".join(log.command)
            kept_every_end &= bench.report(f"{log.name}: reins distill", [reins, "distill", "--command", command])
            kept_every_end &= bench.report(f"{log.name}: reins exec", [reins, "exec", "--distill", "--", *log.command])
            if rtk:
                bench.report(f"{log.name}: rtk", [rtk, *log.command])

        bench.prepare(CARGO, 5000)
        commands = {
            "no wrapper": CARGO.command,
            "reins exec": [reins, "exec", "--", *CARGO.command],
            "reins exec --distill": [reins, "exec", "--distill", "--", *CARGO.command],
            "reins distill, passing through": [reins, "distill", "--command", "cat log"],
            "reins distill": [reins, "distill", "--command", "cargo test"],
        }
        bench.report_small_calls(commands | ({"rtk": [rtk, *CARGO.command]} if rtk else {}))
    return 0 if kept_every_end else 1


if __name__ == "__main__":
    sys.exit(main())
