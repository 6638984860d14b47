#!/usr/bin/env python3
"""Measure `reins usage --watch` beside btop: first frame, CPU time, memory and bytes written.

    benches/dashboard.py --reins target/release/reins [--mb 1000] [--seconds 60]

Both run at the same time, each in its own 160x48 terminal at one frame a second, with a scratch
HOME that holds an indexed history and 1,000 tool calls. A second round adds a working agent: a
tool call and a logged reply every five seconds, each timed until it shows. Linux only.
"""

from __future__ import annotations

import argparse
import fcntl
import json
import os
import pty
import random
import select
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

MAKE_HISTORY = Path(__file__).parent.parent / "tests/rig/make_history.py"
FRAME_END = b"\x1b[?2026l"
STARTS = 15
WARM_UP_SECONDS = 3
ACTION_EVERY_SECONDS = 5


class Screen:
    """A program in a terminal of its own."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
        self.output = b""
        self.written = 0
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            ["/usr/bin/setsid", "--ctty", *command], stdin=slave, stdout=slave, stderr=slave, env=env, cwd=env["HOME"]
        )
        os.close(slave)

    def fileno(self) -> int:
        return self.master

    def read(self) -> None:
        chunk = os.read(self.master, 1 << 16)
        self.output = self.output[-(1 << 18) :] + chunk
        self.written += len(chunk)

    def cpu_seconds(self) -> float:
        """Of all threads, ended ones included, from the process's own CPU clock."""
        return time.clock_gettime(~self.process.pid << 3 | 2)

    def megabytes(self, field: str) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.master)


def pump(screens: list[Screen], seconds: float, until: bytes | None = None) -> None:
    """Keeps the terminals drained for `seconds`, or until the first shows `until`."""
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        if until and until in screens[0].output:
            return
        for screen in select.select(screens, [], [], left)[0]:
            screen.read()
    if until:
        sys.exit(f"{until!r} never showed")


def first_frame_ms(command: list[str], env: dict[str, str], sign_of_data: bytes) -> float:
    """The median time to the first frame that holds `sign_of_data`."""
    times = []
    for _ in range(STARTS):
        screen = Screen(command, env)
        pump([screen], 10, until=sign_of_data)
        times.append(1000 * (time.perf_counter() - screen.started))
        screen.close()
    return statistics.median(times)


class Agent:
    """Makes tool calls and logs replies."""

    def __init__(self, reins: str, env: dict[str, str]) -> None:
        self.reins, self.env = reins, env
        self.log = Path(env["HOME"], ".claude/projects/bench/live.jsonl")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.turn = 0

    def call(self, word: str) -> None:
        subprocess.run([self.reins, "exec", "--", "/bin/true", word], env=self.env, cwd=self.env["HOME"], check=True)

    def reply(self, model: str) -> None:
        line = {
            "type": "assistant",
            "timestamp": datetime.now(UTC).isoformat(),
            "sessionId": "live",
            "cwd": "/a",
            "message": {"id": uuid.uuid4().hex, "model": model, "usage": {"input_tokens": 900, "output_tokens": 90}},
        }
        with self.log.open("a") as log:
            log.write(json.dumps(line) + "\n")

    def work(self, screens: list[Screen]) -> list[float]:
        """Seconds until a call shows, and until a reply does."""
        self.turn += 1
        delays = []
        # Only changed cells are sent, so each word differs from the last in every letter.
        for act, letters in ((self.call, "JQ"), (self.reply, "XZ")):
            pump(screens, random.random())
            word = letters[self.turn % 2] * 6
            screens[0].output = b""
            start = time.perf_counter()
            act(word)
            pump(screens, 10, until=word.encode())
            delays.append(time.perf_counter() - start)
        return delays


def measure(title: str, screens: list[Screen], seconds: float, agent: Agent | None) -> None:
    before = [(screen.cpu_seconds(), screen.written, screen.megabytes("VmRSS")) for screen in screens]
    start = time.perf_counter()
    delays = []
    while time.perf_counter() - start < seconds:
        next_action = time.perf_counter() + ACTION_EVERY_SECONDS
        if agent:
            delays.append(agent.work(screens))
        pump(screens, next_action - time.perf_counter())
    elapsed = time.perf_counter() - start
    print(f"\n{title}, {elapsed:.0f} s")
    for name, screen, (cpu, written, resident) in zip(("reins", "btop"), screens, before, strict=True):
        print(
            f"  {name:6} CPU {(screen.cpu_seconds() - cpu) * 60 / elapsed:.3f} s/min"
            f"   memory {resident:.1f} to {screen.megabytes('VmRSS'):.1f} MB, peak {screen.megabytes('VmHWM'):.1f}"
            f"   output {(screen.written - written) / elapsed / 1000:.1f} kB/s"
        )
    for name, times in zip(("a tool call", "a logged reply"), zip(*delays, strict=True), strict=False):
        print(f"  {name} shows after {statistics.median(times):.2f} s, at worst {max(times):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reins", type=Path, required=True)
    parser.add_argument("--btop", default=shutil.which("btop"))
    parser.add_argument("--mb", type=float, default=1000, help="size of the history")
    parser.add_argument("--seconds", type=float, default=60, help="length of each round")
    args = parser.parse_args()
    if not args.btop:
        parser.error("btop is not on PATH: give --btop")

    with tempfile.TemporaryDirectory() as home:
        reins = str(args.reins.resolve())
        env = {"HOME": home, "TMPDIR": home, "TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        print("writing and indexing the history", file=sys.stderr)
        make = [sys.executable, str(MAKE_HISTORY), home, "--mb", str(args.mb)]
        subprocess.run(make, stdout=subprocess.DEVNULL, check=True)
        agent = Agent(reins, env)
        agent.reply("claude-sonnet-4-6")
        for number in range(1000):
            agent.call(str(number))
        for report in (["usage", "daily", "--offline"], ["stats"]):
            subprocess.run([reins, *report], env=env, cwd=home, stdout=subprocess.DEVNULL, check=True)
        Path(home, ".config/btop").mkdir(parents=True)
        Path(home, ".config/btop/btop.conf").write_text("update_ms = 1000\n")

        ours, theirs = [reins, "usage", "--watch", "--offline"], [args.btop]
        print(f"first frame, median of {STARTS}")
        print(f"  reins  {first_frame_ms(ours, env, FRAME_END):.0f} ms", end="")
        print(f", with the token graph {first_frame_ms(ours, env, b'/min'):.0f} ms")
        print(f"  btop   {first_frame_ms(theirs, env, b'Total:'):.0f} ms")
        screens = [Screen(ours, env), Screen(theirs, env)]
        try:
            pump(screens, WARM_UP_SECONDS)
            measure("at rest", screens, args.seconds, None)
            measure("with a working agent", screens, args.seconds, agent)
        finally:
            for screen in screens:
                screen.close()


if __name__ == "__main__":
    main()
