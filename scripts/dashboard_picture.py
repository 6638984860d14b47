#!/usr/bin/env python3
"""Make docs/dashboard.png: the real dashboard in tmux, on a staged afternoon.

    scripts/dashboard_picture.py target/release/reins docs/dashboard.png

The logs, hook events and quotas are made up and enter as an agent's would, in a scratch HOME.
Command output comes from the distiller's samples. CPU and memory are this machine's, also on the
node, whose ssh and graphics card are stand-ins, as is the recorder. Needs Linux, tmux,
rsvg-convert and DejaVu Sans Mono, and takes half a minute.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import terminal_picture

Json = dict[str, Any]

SAMPLES = Path(__file__).resolve().parent.parent / "exec-proxy/distill/samples"
COLUMNS, ROWS = 160, 44
# A project's branch, model, tmux pane, context size, and the minutes ago in which it was worked on.
PROJECTS = {
    "shop": ("fix-checkout", "claude-opus-4-6", "%2", 148_000, [(0, 38), (52, 96)]),
    "billing": ("main", "claude-sonnet-4-6", "%5", 61_000, [(0, 22), (70, 135)]),
    "handbook": ("main", "claude-sonnet-4-6", "%7", 23_000, [(9, 45)]),
    "site": ("dark-mode", "gpt-5.3-codex", "", 104_000, [(1, 30), (44, 78), (98, 130)]),
}
# A project, a tool and its subject, and for commands that are really run, a sample of output.
CALLS = [
    ("handbook", "Grep", "refund policy", None),
    ("handbook", "Read", "docs/returns.md", None),
    ("handbook", "Edit", "docs/returns.md", None),
    ("handbook", "Write", "docs/exchanges.md", None),
    ("billing", "Bash", "pip install -r requirements.txt", "pip-install"),
    ("billing", "Read", "invoices/tax.py", None),
    ("billing", "Bash", "pytest -v", "pytest-v-fail-captured-passed"),
    ("shop", "Grep", "fn apply_discount", None),
    ("shop", "Read", "src/cart.rs", None),
    ("billing", "Edit", "invoices/tax.py", None),
    ("shop", "Edit", "src/cart.rs", None),
    ("shop", "Bash", "cargo test --workspace", "cargo-test-fail-captured-ok"),
    ("billing", "Bash", "pytest -v", "pytest-v-pass-warning"),
    ("shop", "Read", "tests/checkout.rs", None),
    ("shop", "Edit", "src/checkout.rs", None),
    ("shop", "Bash", "cargo test --workspace", "cargo-test-pass-warning"),
    ("billing", "Write", "migrations/0042_tax_rates.sql", None),
    ("shop", "Bash", "npm test", "npm-test-wraps-jest"),
    ("shop", "Edit", "web/cart.test.js", None),
]
SPEECH = """import math, struct, sys
while True:
    for gain in (5000, 2400, 1500, 2900, 1900, 1200, 2600, 1700):
        sys.stdout.buffer.write(struct.pack("800h", *(int(gain * math.sin(n / 3)) for n in range(800))))
"""


class Stage:
    def __init__(self, reins: Path, home: Path) -> None:
        self.reins, self.home, self.random = reins, home, random.Random(4)
        self.env = {
            "HOME": str(home),
            "TMPDIR": str(home),
            "CLAUDE_CODE_TMPDIR": str(home),
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "COLORTERM": "truecolor",
        }

    def folder(self, project: str) -> Path:
        return self.home / "src" / project

    def write(self, name: str, text: str) -> Path:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def script(self, name: str, text: str) -> None:
        self.write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)

    def run(self, project: str, *arguments: str, stdin: Json | None = None) -> None:
        session = {"CLAUDE_PID": str(os.getpid()), "TMUX_PANE": PROJECTS[project][2]}
        session |= {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": project}
        subprocess.run(
            [self.reins, *arguments],
            input=json.dumps(stdin).encode(),
            env=self.env | session,
            cwd=self.folder(project),
            capture_output=True,
            check=False,
        )

    def hook(self, project: str, event: str, **fields: Any) -> None:
        common = {"session_id": project, "cwd": str(self.folder(project)), "hook_event_name": event}
        self.run(project, "hook", stdin=common | {"context_window": {"context_window_size": 200_000}} | fields)

    def replies(self, end: int, start: int) -> Iterator[float]:
        """How many minutes ago each reply came, in a stretch of work that swells and ebbs."""
        for minute in range(end, start):
            pace = 1 + 5 * math.sin(math.pi * (minute - end + 4) / (start - end + 4))
            yield from (minute + self.random.random() for _ in range(round(pace + self.random.random())))

    def log(self, project: str) -> None:
        branch, model, _, context, stretches = PROJECTS[project]
        self.write(f"src/{project}/.git/HEAD", f"ref: refs/heads/{branch}\n")
        now, cwd = time.time(), str(self.folder(project))
        times = sorted(now - 60 * minutes for stretch in stretches for minutes in self.replies(*stretch))
        rows: list[Json] = []
        if model.startswith("claude"):
            name = f".claude/projects/{project}/{project}.jsonl"
            for at in times:
                usage = {"input_tokens": 700, "output_tokens": 300, "cache_read_input_tokens": context - 1000}
                message = {"id": uuid.uuid4().hex, "model": model, "usage": usage}
                rows.append(line(at, "assistant", sessionId=project, cwd=cwd, gitBranch=branch, message=message))
        else:
            name = f".codex/sessions/rollout-{project}.jsonl"
            rows.append(line(times[0], "session_meta", payload={"id": project, "cwd": cwd, "git": {"branch": branch}}))
            rows.append(line(times[0], "turn_context", payload={"cwd": cwd, "model": model}))
            last = {"input_tokens": context, "cached_input_tokens": context - 2000, "output_tokens": 400}
            limits = {
                "primary": {"used_percent": 23, "window_minutes": 300, "resets_at": int(now + 9400)},
                "secondary": {"used_percent": 58, "window_minutes": 10080, "resets_at": int(now + 140_000)},
            }
            for count, at in enumerate(times, 1):
                total = {kind: tokens * count for kind, tokens in last.items()}
                info = {"total_token_usage": total, "last_token_usage": last, "model_context_window": 258_400}
                rows.append(line(at, "event_msg", payload={"type": "token_count", "info": info, "rate_limits": limits}))
        self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def call(self, project: str, tool: str, subject: str, sample: str | None) -> None:
        if sample:
            code = json.loads((SAMPLES / sample / "case.json").read_text())["exit_code"]
            output = shlex.quote(str(SAMPLES / sample / "output.txt"))
            work = f"timeout {self.random.uniform(1, 3):.2f} yes >/dev/null"
            self.script(subject.split()[0], f"{work}; cat {output}; exit {code}")
            self.run(project, "exec", "--distill", "--tool", tool, "--", *subject.split())
        else:
            call = tool_call(tool, "pattern" if tool == "Grep" else "file_path", subject)
            self.hook(project, "PreToolUse", **call)
            self.hook(project, "PostToolUse", duration_ms=self.random.randrange(3, 60), **call)
            time.sleep(self.random.uniform(0.3, 1.2))

    def tmux(self, *arguments: str) -> str:
        command = ["tmux", "-S", str(self.home / "tmux"), "-f", "/dev/null", *arguments]
        return subprocess.run(command, env=self.env, stdout=subprocess.PIPE, check=True, text=True).stdout

    def perform(self) -> str:
        for project in PROJECTS:
            self.log(project)
        limits = {
            "five_hour": {"used_percentage": 81, "resets_at": int(time.time() + 6100)},
            "seven_day": {"used_percentage": 44, "resets_at": int(time.time() + 260_000)},
        }
        self.script("ssh", f"PATH={shlex.quote(str(self.home))}/node:$PATH exec sh")
        self.write("node/reins", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.write("node/nvidia-smi", "#!/bin/sh\necho '93, 18900, 24564, 71, 312, RTX 4090'\n").chmod(0o755)
        self.script("parec", f"exec {shlex.join([sys.executable, '-c', SPEECH])}")
        self.script("pactl", "echo 'Mute: no'")
        # The machine's own name stays out of the picture.
        private = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname workstation && exec "$@"', "sh"]
        watch = [str(self.reins), "usage", "-w", "--offline", "--mic", "--host", "@gpu-box", "--interval", "0.25"]
        self.tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *private, *watch)
        try:
            for call in CALLS:
                self.call(*call)
                if call[0] == "handbook":
                    self.hook("handbook", "Stop")
            self.hook("billing", "PreToolUse", **tool_call("Bash", "command", "alembic upgrade head"))
            push = tool_call("Bash", "command", "git push origin fix-checkout")
            self.hook("shop", "PreToolUse", **push)
            self.hook("shop", "PermissionRequest", **push)
            self.run("shop", "statusline", stdin={"rate_limits": limits})
            # The quick interval was only to fill the graphs.
            self.tmux("send-keys", "++")
            time.sleep(3)
            return self.tmux("capture-pane", "-e", "-p")
        finally:
            self.tmux("kill-server")


def line(at: float, kind: str, **fields: Any) -> Json:
    return {"timestamp": datetime.fromtimestamp(at, UTC).isoformat(), "type": kind, **fields}


def tool_call(tool: str, field: str, subject: str) -> Json:
    return {"tool_name": tool, "tool_input": {field: subject}, "tool_use_id": uuid.uuid4().hex}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reins", type=Path)
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        terminal_picture.save(Stage(args.reins.resolve(), Path(home)).perform(), COLUMNS, args.picture)


if __name__ == "__main__":
    main()
