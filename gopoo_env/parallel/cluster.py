"""Connects to Ray, for `--ray local` and `--ray ADDRESS`. It sends no usage statistics."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from gopoo_env._checks import brief
from gopoo_env._extras import needs_extra

LOOPBACK = "127.0.0.1"
THIS_MACHINE = ("local", "auto", "localhost", LOOPBACK, "::1")
CONNECT_SECONDS = 5

NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0"}
# Despite its name, this makes 127.0.0.1 the node's address on any system. Otherwise Ray finds an
# address by opening a socket towards a public DNS server, even when it was given one.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Even with statistics off, a head node queries the cloud providers' metadata addresses, and Ray
# cannot turn that off. A proxy with an unknown scheme fails each request before any DNS look-up.
NO_WEB = dict.fromkeys(("http_proxy", "https_proxy"), f"none://{LOOPBACK}") | {
    "no_proxy": f"{LOOPBACK},localhost"
}


@contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[ModuleType]:
    """Connects to Ray for a `with` block. A connection that is already open is used, and kept.

    Args:
        address: "local" starts a private Ray, and stops it afterwards. "auto" joins this machine's
            cluster, and `HOST:PORT` joins the cluster with that head node.
        cpus: The number of cores for a "local" Ray, by default all.

    Yields:
        The `ray` module.

    Raises:
        ValueError: If the address has none of those forms.
        ConnectionError: If Ray cannot be reached.
    """
    host, port = _parsed(address)
    if sys.modules.get("ray") and _imported().is_initialized():
        yield _imported()
        return
    settings: dict[str, Any] = {"logging_level": "ERROR", "log_to_driver": False}
    if host == "local":
        settings |= {"num_cpus": cpus, "include_dashboard": False, "_node_ip_address": LOOPBACK}
        # Agents may need the web, as a language model does, so workers get the user's own proxies.
        own = {name: os.environ.get(name, os.environ.get(name.upper(), "")) for name in NO_WEB}
        settings["runtime_env"] = {"env_vars": own}
    with ExitStack() as stack:
        with kept_private() if host in THIS_MACHINE else nullcontext():
            ray = _imported()
            if port:
                _check_that_it_answers(host, port)
            stack.callback(ray.shutdown)
            try:
                ray.init(address.strip() if port else host, **settings)
            except (ConnectionError, RuntimeError) as error:
                raise ConnectionError(f"cannot connect to Ray at {address}: {error}") from error
        yield ray


@contextmanager
def kept_private() -> Iterator[None]:
    """Ray nodes started in the `with` body listen on loopback, and contact no other host."""
    with ExitStack() as stack:
        for name, value in (NO_REPORTS | LOOPBACK_ONLY | NO_WEB).items():
            stack.callback(_set_variable, name, os.environ.get(name))
            _set_variable(name, value)
        if sys.modules.get("ray"):
            # Ray read LOOPBACK_ONLY when it was imported, and has no public way to read it again.
            try:
                from ray._private import ray_constants as read

                stack.callback(setattr, read, "ENABLE_RAY_CLUSTER", read.ENABLE_RAY_CLUSTER)
            except (ImportError, AttributeError):
                raise ConnectionError(
                    "this release of Ray cannot be kept on loopback once it is imported; "
                    "call ray.init() yourself, and that connection will be used"
                ) from None
            read.ENABLE_RAY_CLUSTER = False
        yield


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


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
    """Fails quickly, where Ray would retry for minutes."""
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ConnectionError(
            f"no Ray cluster answers at {host}:{port} ({error.strerror or error}); "
            "start one with `ray start --head`, or use `--ray local`"
        ) from None
