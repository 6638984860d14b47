#!/usr/bin/env python3
"""Open the real Claude Code terminal UI as a subscriber, until its screen shows some text.

    isolated --home DIR claude_status_line.py 'reins statusline' 'week'

The first argument becomes the status line command of this scratch HOME. The scripted model reports
23% of five hours and 41% of the week used. Exits 0 once the text was drawn, else prints the screen.
"""

from __future__ import annotations

import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

DRIVE_CLAUDE = Path(__file__).with_name("drive_claude.py")
ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=]*[a-zA-Z]")
PATIENCE_SECONDS = 90


def set_up(command: str) -> None:
    """Skip the first-run dialogs, and name the status line."""
    state = {"hasCompletedOnboarding": True, "projects": {os.getcwd(): {"hasTrustDialogAccepted": True}}}
    (Path.home() / ".claude.json").write_text(json.dumps(state))
    settings = Path.home() / ".claude/settings.json"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps({"statusLine": {"type": "command", "command": command}}))


def header_flags() -> list[str]:
    now = int(time.time())
    headers = {
        "status": "allowed",
        "5h-utilization": 0.23,
        "5h-reset": now + 7200,
        "7d-utilization": 0.41,
        "7d-reset": now + 200_000,
    }
    flags = (("--header", f"anthropic-ratelimit-unified-{name}", str(value)) for name, value in headers.items())
    return [word for flag in flags for word in flag]


def wait_for(terminal: int, text: bytes) -> bool:
    drawn, deadline = b"", time.monotonic() + PATIENCE_SECONDS
    while text not in ESCAPES.sub(b"", drawn):
        if not select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0]:
            sys.stderr.buffer.write(ESCAPES.sub(b" ", drawn))
            return False
        drawn += os.read(terminal, 65_536)
    return True


def main() -> int:
    command, text = sys.argv[1:]
    set_up(command)
    terminal, client_side = pty.openpty()
    termios.tcsetwinsize(terminal, (40, 160))
    with subprocess.Popen(
        [sys.executable, str(DRIVE_CLAUDE), "--interactive", *header_flags(), "--", "--permission-mode", "default"],
        env=os.environ | {"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "TERM": "xterm-256color"},
        stdin=client_side, stdout=client_side, stderr=client_side, start_new_session=True,
    ) as client:
        try:
            return 0 if wait_for(terminal, text.encode()) else 1
        finally:
            os.killpg(client.pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
