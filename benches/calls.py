#!/usr/bin/env python3
"""Time what reins adds to a tool call, beside rtk, and its reports on a large store.

    tests/rig/isolated benches/calls.py --reins target/release/reins --rtk RTK --claude CLAUDE

The contenders take turns call by call, so that a busy machine slows all of them alike. Each has a
scratch HOME and an empty environment. Figures are medians.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "tests/rig"))
import drive_claude

Json = dict[str, Any]
EXEC_ROUNDS = 2000
CLIENT_CALLS = 150
REPORT_ROUNDS = 7
# The pause stands for the model's turn, in which work that nobody waits for can finish.
MODEL_SECONDS = 0.05


class Home:
    """A scratch user with a git project, and `program` on the PATH."""

    def __init__(self, scratch: Path, name: str, program: Path | None) -> None:
        self.dir = scratch / name
        self.project = self.dir / "project"
        for folder in (self.project, self.dir / "bin", self.dir / ".claude"):
            folder.mkdir(parents=True)
        self.env = {"HOME": str(self.dir), "PATH": f"{self.dir}/bin:/usr/bin:/bin", "SHELL": "/bin/bash"}
        self.env["RTK_TELEMETRY_DISABLED"] = "1"
        if program:
            (self.dir / "bin" / program.name).symlink_to(program)
        self.run("git", "init", "-q")

    def run(self, *command: str | Path) -> bytes:
        quiet = subprocess.DEVNULL
        return subprocess.check_output(command, cwd=self.project, env=self.env, stdin=quiet, stderr=quiet)

    def time(self, command: list[str]) -> float:
        """Milliseconds from spawn to exit."""
        os.chdir(self.project)
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(command[0], command, self.env, file_actions=quiet), 0)
        if status:
            sys.exit(f"{command} failed")
        return (time.perf_counter() - start) * 1000


def report_added(title: str, samples: dict[str, list[float]]) -> None:
    medians = {name: statistics.median(values) for name, values in samples.items()}
    print(f"\n{title}")
    for name, median in medians.items():
        print(f"  {name:<24}{median:8.2f} ms{median - medians['plain']:+9.2f} ms")
    if "rtk" in medians:
        share = (medians["reins"] - medians["plain"]) / (medians["rtk"] - medians["plain"])
        print(f"  reins adds {share:.2f} of what rtk adds", flush=True)


def bench_exec(scratch: Path, reins: Path, rtk: Path | None) -> None:
    home = Home(scratch, "exec", None)
    configured = Home(scratch, "configured", None)
    settings = configured.dir / ".config/reins/config.yaml"
    settings.parent.mkdir(parents=True)
    settings.write_text("telemetry:\n  exclude: [~/private]\ndistill:\n  exclude: [terraform]\n")
    wrapped = [str(reins), "exec", "--", "true"]
    runs = {
        "plain": (home, ["/usr/bin/true"]),
        "any wrapper (env)": (home, ["/usr/bin/env", "true"]),
        "reins": (home, wrapped),
        "reins with settings": (configured, wrapped),
    }
    if rtk:
        runs["rtk"] = (home, [str(rtk), "proxy", "true"])
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(EXEC_ROUNDS):
        for name, (user, command) in random.sample(list(runs.items()), len(runs)):
            samples[name].append(user.time(command))
    report_added(f"`true` under a wrapper, {EXEC_ROUNDS} runs", samples)


class TimedModel(drive_claude.Model):
    """Times from each reply to the next request, and answers only in its turn."""

    def __init__(self, command: str) -> None:
        super().__init__()
        for _ in range(CLIENT_CALLS):
            self.add("Bash", {"command": command})
        self.waiting, self.go = threading.Semaphore(0), threading.Semaphore(0)
        self.sent: float | None = None
        self.gaps: list[float] = []

    def reply(self, request: Json) -> list[Json]:
        arrived = time.perf_counter()
        answer = super().reply(request)
        if request.get("tools"):
            if self.sent:
                self.gaps.append((arrived - self.sent) * 1000)
            self.waiting.release()
            self.go.acquire()
            self.sent = time.perf_counter()
        return answer


def bench_client(scratch: Path, reins: Path, rtk: Path | None, claude: Path, command: str) -> None:
    setups: dict[str, tuple[Path | None, list[str]]] = {"plain": (None, []), "reins": (reins, ["apply"])}
    if rtk:
        setups["rtk"] = (rtk, ["init", "-g", "--auto-patch"])
    models, clients, homes = {}, [], {}
    for name, (program, install) in setups.items():
        home = homes[name] = Home(scratch, f"{name}-{command.split()[0]}", program)
        if program:
            home.run(program, *install)
        model = models[name] = TimedModel(command)
        env = home.env | {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{drive_claude.serve(model, []).server_address[1]}",
            "ANTHROPIC_API_KEY": "dummy-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_TMPDIR": str(home.dir),
        }
        arguments = [str(claude), "drive-claude script main", "-p", "--allowedTools", "Bash"]
        quiet = subprocess.DEVNULL
        clients.append(subprocess.Popen(arguments, cwd=home.project, env=env, stdin=quiet, stdout=quiet))
        model.waiting.acquire()
    for _ in range(CLIENT_CALLS):
        for model in random.sample(list(models.values()), len(models)):
            time.sleep(MODEL_SECONDS)
            model.go.release()
            if not model.waiting.acquire(timeout=60):
                sys.exit("a client stopped answering")
    for model, client in zip(models.values(), clients):
        model.go.release()
        client.wait()
    rows = json.loads(homes["reins"].run(reins, "stats", "calls", "--json", "--limit", "0"))
    if sum(row["cpu_ms"] is not None for row in rows) != CLIENT_CALLS:
        sys.exit("reins did not wrap every call")
    title = f"`{command}` in Claude Code, from the model's reply to the next request, {CLIENT_CALLS} calls"
    report_added(title, {name: model.gaps for name, model in models.items()})


def made_up_record(number: int, time_ms: int, rng: random.Random) -> Json:
    session = number // 400
    tool = rng.choices(["Bash", "Read", "Edit", "Write", f"mcp__server__tool{rng.randrange(20)}"], [55, 25, 12, 3, 5])[0]
    call: Json = {"id": f"toolu_{rng.getrandbits(96):024x}", "tool": tool, "may_edit": tool in ("Edit", "Write")}
    failed = rng.random() < 0.06
    ending: Json = {"state": "failed" if failed else "ok", "score": 2 if failed else 5}
    ending |= {"duration_ms": int(rng.lognormvariate(4, 2)), "raw_bytes": int(rng.lognormvariate(6, 2))}
    if tool == "Bash":
        variant = int(rng.paretovariate(0.4)) % 100_000
        label = f"program{variant % 200} run"
        call |= {"command": f"{label} --case {variant}", "label": label, "digest": variant, "is_shell": True}
        ending["exit_code"] = int(failed)
        if rng.random() < 0.2:
            ending["distilled"] = {"bytes": ending["raw_bytes"] // 5}
    origin = {"agent": ["claude", "codex", "gemini"][session % 3], "session": f"{session:036}", "branch": "main"}
    origin["project"] = f"/home/user/project{session % 40}"
    return {"time_ms": time_ms, "origin": origin, "event": {"ended": [call, ending]}}


def bench_reports(scratch: Path, reins: Path, calls: int) -> None:
    home, rng = Home(scratch, "reports", None), random.Random(1)
    journal = home.dir / ".local/share/reins/journal/current.jsonl"
    journal.parent.mkdir(parents=True)
    span_ms = 300 * 86_400_000
    first_ms = int(time.time() * 1000) - span_ms
    with journal.open("w") as out:
        for number in range(calls):
            print(json.dumps(made_up_record(number, first_ms + span_ms * number // calls, rng)), file=out)
    drain_ms = home.time([str(reins), "drain"])
    if json.loads(home.run(reins, "stats", "--json"))["calls"] != calls:
        sys.exit("the store does not have every call")
    size_mb = (home.dir / ".local/share/reins/telemetry.db").stat().st_size / 1e6
    print(f"\n{calls:,} calls: drained in {drain_ms / 1000:.1f} s into {size_mb:.0f} MB")
    views = ["", "--json", "--project project7", "--since 7d", "calls", "calls --tool Write", "slow", "loops"]
    for view in views:
        runs = [home.time([str(reins), "stats", *view.split()]) for _ in range(REPORT_ROUNDS)]
        print(f"  stats {view:<22}{statistics.median(runs):8.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--reins", type=Path, required=True)
    parser.add_argument("--rtk", type=Path)
    parser.add_argument("--claude", type=Path, help="without it, the client is not timed")
    parser.add_argument("--calls", type=int, default=1_000_000, help="size of the store; 0 to skip")
    args = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this under tests/rig/isolated")
    reins, rtk, claude = (path and path.absolute() for path in (args.reins, args.rtk, args.claude))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        bench_exec(Path(name), reins, rtk)
        for command in ["git status", "ls -la"] if claude else []:
            bench_client(Path(name), reins, rtk, claude, command)
        if args.calls:
            bench_reports(Path(name), reins, args.calls)


if __name__ == "__main__":
    main()
