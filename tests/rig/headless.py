"""What the Codex and Gemini CLI rigs share: finding a client, and running it safely to its end."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def require_loopback_only() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("loopback must be the only network interface; run this through `isolated`")


def find_client(variable: str) -> str:
    require_loopback_only()
    return shutil.which(os.environ.get(variable, "")) or sys.exit(f"no client found; set {variable}")


def add_shared_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--fail", type=int, metavar="STATUS", help="end with this HTTP error instead of an answer")
    add("--events", type=Path, metavar="FILE", help="save the client's JSON stream")
    add("--requests", type=Path, metavar="FILE", help="save the request bodies, one per line")
    add("--timeout", type=float, default=120, metavar="SECONDS")


def run_client(argv: list[str], env: dict[str, str], args: argparse.Namespace, requests: list[Json]) -> Json:
    """Return the client's `exit_code` (124 after a timeout) and `stderr`. Its model fills `requests`."""
    with subprocess.Popen(
        argv, env=os.environ | env, text=True, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
    ) as client:
        try:
            stdout, stderr = client.communicate(timeout=args.timeout)
            status = client.returncode
        except subprocess.TimeoutExpired:
            os.killpg(client.pid, signal.SIGKILL)
            status, (stdout, stderr) = 124, client.communicate()
    if args.events:
        args.events.write_text(stdout, encoding="utf-8")
    if args.requests:
        args.requests.write_text("".join(json.dumps(request) + "\n" for request in requests))
    return {"exit_code": status, "stderr": stderr}
