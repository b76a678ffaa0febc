"""A real `chequefields serve` to measure."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from benchmarks.measuring import COMMAND


@dataclass(frozen=True)
class Service:
    client: httpx.Client
    process: psutil.Process

    def post(self, endpoint: str, path: Path) -> httpx.Response:
        return self.client.post(f"/v1/{endpoint}", files={"file": (path.name, path.read_bytes())})

    def measure_megabytes(self) -> float:
        """Return the resident memory of the server and its workers together."""
        return float(
            sum(process.memory_info().rss for process in (self.process, *self.process.children())) / 1e6
        )


@contextmanager
def running_service(*options: str) -> Iterator[Service]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (
        subprocess.Popen(
            [*COMMAND, "serve", "--port", str(port), "--register", ":memory:", *options],
            stderr=subprocess.DEVNULL,
        ) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
    ):
        try:
            while not _is_healthy(client):
                if server.poll() is not None:
                    raise RuntimeError("chequefields serve did not start; run it to see why")
                time.sleep(0.1)
            yield Service(client, psutil.Process(server.pid))
        finally:
            server.terminate()


def _is_healthy(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/health").is_success
    return False
