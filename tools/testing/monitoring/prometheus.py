# SPDX-License-Identifier: GPL-2.0
"""A Prometheus on loopback that has the project's rules, for as long as a test needs it."""
import contextlib
import http.client
import json
import pathlib
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
from typing import Callable, Iterator

TOP = pathlib.Path(__file__).resolve().parents[3]
MONITORING = TOP / "tools/monitoring"
LIMIT_SECONDS = 120


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def server(*argv: str) -> Iterator[None]:
    with subprocess.Popen([*argv, "--log.level=warn"], stdout=sys.stderr) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def prometheus(targets: list[dict[str, object]]) -> Iterator[str]:
    address = free_address()
    with tempfile.TemporaryDirectory() as scratch:
        config = pathlib.Path(scratch, "prometheus.yml")
        config.write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(MONITORING / "*.rules.yml")],
            "scrape_configs": [{"job_name": "node", "static_configs": targets}],
        }))
        with server("prometheus", f"--web.listen-address={address}", f"--config.file={config}",
                    f"--storage.tsdb.path={scratch}/data"):
            yield address


def wait_for_samples(address: str, query: str, wanted: Callable[[str], bool] = bool) -> str:
    """The first value that the query gives and that is wanted."""
    deadline = time.monotonic() + LIMIT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError, ValueError), \
                contextlib.closing(http.client.HTTPConnection(address, timeout=30)) as connection:
            connection.request("GET", "/api/v1/query?" + urllib.parse.urlencode({"query": query}))
            answer = json.load(connection.getresponse())
            if answer.get("errorType") == "bad_data":
                sys.exit(f"{answer['error']}: {query}")
            for sample in answer.get("data", {}).get("result", []):
                if wanted(sample["value"][1]):
                    return str(sample["value"][1])
        time.sleep(0.2)
    sys.exit(f"Prometheus has no answer to {query}")
