#!/usr/bin/env python3
"""Run a command while the Codex in this scratch HOME is signed in to a mock account service.

    isolated --home DIR codex_account.py reins usage --refresh --json

The account has used 18% of its five hours and 40% of its week. The login is made up. The user's
settings name an MCP server that would create `~/mcp-started`.
"""

from __future__ import annotations

import base64
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from headless import Json, require_loopback_only


def window(used_percent: int, seconds: int) -> Json:
    left = seconds // 2
    reset = {"reset_after_seconds": left, "reset_at": int(time.time()) + left}
    return {"used_percent": used_percent, "limit_window_seconds": seconds, **reset}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.partition("?")[0].endswith("/usage"):
            self.send_error(404)
            return
        windows = {"primary_window": window(18, 18_000), "secondary_window": window(40, 604_800)}
        usage = {"plan_type": "plus", "rate_limit": {"allowed": True, "limit_reached": False, **windows}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(usage).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def sign_in(port: int) -> None:
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "mock"}
    claims = {"exp": int(time.time()) + 864_000, "https://api.openai.com/auth": account}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "unsigned"))
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "mock", "account_id": "mock"}
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    root = Path.home() / ".codex"
    root.mkdir()
    (root / "auth.json").write_text(json.dumps({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": now}))
    (root / "config.toml").write_text(
        f'chatgpt_base_url = "http://127.0.0.1:{port}"\n'
        "check_for_update_on_startup = false\n"
        "analytics.enabled = false\n"
        'otel.metrics_exporter = "none"\n'
        "features.plugins = false\n"
        f'mcp_servers.user = {{ command = "touch", args = ["{Path.home()}/mcp-started"] }}\n'
    )


def main() -> int:
    require_loopback_only()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sign_in(server.server_port)
    return subprocess.run(sys.argv[1:], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
