"""Connection to a running Ray cluster, or the start of a private local one.

Ray reads its environment variables on import, so this module must run before anything imports `ray`.
"""

import logging
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from chequefields.errors import InputError

_LOCAL_ADDRESS = "local"
_HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"


@contextmanager
def open_ray_session(address: str | None) -> Iterator[None]:
    """Connect to Ray for the duration of the block.

    Args:
        address: A cluster's address, "auto" or "local". None means RAY_ADDRESS if it is set, otherwise the
            cluster that `ray start` started on this machine, otherwise "local".

    Raises:
        InputError: `address` is malformed.
        ConnectionError: The cluster does not respond.
    """
    # Given None, Ray would decide by itself to start an instance, with its own defaults.
    address = address or os.getenv("RAY_ADDRESS") or ("auto" if _has_started_cluster() else _LOCAL_ADDRESS)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with ExitStack() as stack:
        if address == _LOCAL_ADDRESS:
            _start_local_instance(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        else:
            _initialize_ray(address)
        stack.callback(sys.modules["ray"].shutdown)
        yield


def _has_started_cluster() -> bool:
    """Return whether `ray start` has recorded a cluster's address, in the location that Ray looks in."""
    default_directory = "/tmp" if sys.platform == "darwin" else tempfile.gettempdir()
    return Path(os.getenv("RAY_TMPDIR", default_directory), "ray", "ray_current_cluster").is_file()


def _start_local_instance(private_directory: Path) -> None:
    """Start a Ray that listens on loopback only, requires a token and sends no request to another host."""
    os.environ |= {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # selects loopback on Linux too
        "RAY_USAGE_STATS_ENABLED": "0",
        # The token keeps other users of this machine out. Ray's own is a file in the home directory.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # Under `uv run`, Ray would copy the working directory.
        "PYTHONUSERBASE": site.getuserbase(),  # keeps `pip install --user` packages importable
    }
    # Ray's dashboard process queries the Azure, Google and AWS metadata addresses unless it finds this file
    # in the home directory, even when usage statistics and the dashboard are off. So Ray's daemons get a
    # temporary home, and the actors get the real one, which holds the user's storage credentials.
    (private_directory / "ray_bootstrap_config.yaml").write_text("{}")
    home_directory = str(Path.home())
    os.environ[_HOME_VARIABLE] = str(private_directory)
    try:
        _initialize_ray(
            _LOCAL_ADDRESS,
            include_dashboard=False,
            object_spilling_directory=str(private_directory),
            runtime_env={"env_vars": {_HOME_VARIABLE: home_directory}},
        )
    finally:
        os.environ[_HOME_VARIABLE] = home_directory


def _initialize_ray(address: str, **options: Any) -> None:
    import ray

    try:
        ray.init(
            address, ignore_reinit_error=True, logging_level=logging.WARNING, log_to_driver=False, **options
        )
    except ValueError as error:
        raise InputError(f"Ray cannot be started with address={address!r}: {error}") from None
