"""Rooms in the browser: the server behind `gopoo serve`. It needs the [web] extra."""

from gopoo_env._extras import needs_extra

with needs_extra("web", "Playing in the browser"):
    import websockets  # noqa: F401 (without it, uvicorn would start and refuse every socket)

    from gopoo_env.web.server import running, serve
from gopoo_env.web.settings import Settings

__all__ = ["Settings", "running", "serve"]
