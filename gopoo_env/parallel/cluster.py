"""Connects to Ray, for `--ray local` and `--ray ADDRESS`. Nothing is reported to anybody."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from gopoo_env._checks import brief
from gopoo_env._extras import needs_extra

LOOPBACK = "127.0.0.1"
THIS_MACHINE = ("local", "auto", "localhost", LOOPBACK, "::1")
CONNECT_SECONDS = 5


@contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[ModuleType]:
    """Yields the `ray` module, connected. A connection that is already open is used, and kept.

    "local" starts a private Ray on loopback, with `cpus` cores (default: all), and stops it after.
    "auto" joins the cluster that this machine is part of, and HOST:PORT the one with that head.
    """
    host, port = _parsed(address)
    ray = _imported()
    if ray.is_initialized():
        yield ray
        return
    settings: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}
    if host == "local":
        settings |= {"num_cpus": cpus, "include_dashboard": False, "_node_ip_address": LOOPBACK}
    elif port:
        _check_that_it_answers(host, port)
    with ExitStack() as stack:
        if host in THIS_MACHINE:
            stack.enter_context(kept_private())
        stack.callback(ray.shutdown)
        try:
            ray.init(address.strip() if port else host, **settings)
        except (ConnectionError, RuntimeError) as error:
            raise ConnectionError(f"cannot connect to Ray at {address}: {error}") from error
        yield ray


@contextmanager
def kept_private() -> Iterator[None]:
    """Ray nodes started in this block listen on loopback, and contact nothing beyond it.

    Ray has no public switch for the last two patches. If a release renames what they replace,
    they raise, and no node starts.
    """
    _imported()
    # Despite its name, this makes 127.0.0.1 the node's address on any system. Otherwise Ray finds
    # an address by opening a socket towards a public DNS server, even when it was given one.
    variables = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with (
        patch.dict(os.environ, variables),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and usage reports off, this process starts, and asks the clouds'
        # metadata addresses where it is running.
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _imported() -> ModuleType:
    with needs_extra("ray", "Running on Ray"):
        import ray
    return ray


def _parsed(address: str) -> tuple[str, int | None]:
    text = address.strip().lower() if isinstance(address, str) else ""
    if text in ("local", "auto"):
        return text, None
    try:
        parts = urlsplit(f"//{text}")
        if parts.hostname and parts.port and parts.netloc == text and "@" not in text:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(f"a Ray address is local, auto or HOST:PORT, not {brief(address)}")


def _check_that_it_answers(host: str, port: int) -> None:
    """Ray itself would go on trying for minutes."""
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {host}:{port} ({error.strerror or error}); "
            "start one with `ray start --head`, or use `--ray local`"
        ) from None
