"""A private Ray stays on this machine."""

import json
import os

import pytest

from gopoo_env.parallel.cluster import LOOPBACK
from tests.support.processes import python
from tests.support.ray_cluster import scratch_ray_home

# Every Python process of the node runs this first. It refuses, and notes, any reach for elsewhere.
GUARD = """
import os, sys

def note(name, text):
    with open(os.path.join(os.path.dirname(__file__), name), "a") as file:
        print(text, file=file)

def guard(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost", None, os.uname().nodename):
        note("refused", host)
        raise OSError("refused by the test")

note("guarded", sys.orig_argv)
sys.addaudithook(guard)
"""
DRIVER = """
import json, os, pathlib, time
from gopoo_env.parallel.cluster import connected

with connected("local", 1) as ray:
    logs = pathlib.Path(os.environ["RAY_TMPDIR"], "ray/session_latest/logs")
    deadline = time.monotonic() + 120
    while "Usage reporting is disabled" not in (logs / "dashboard.log").read_text():
        assert time.monotonic() < deadline  # that is logged once it has tried the clouds
        time.sleep(0.1)
    proxies = lambda: [os.environ.get(name) or None for name in ("http_proxy", "https_proxy")]
    nodes = [node["NodeManagerAddress"] for node in ray.nodes()]
    print(json.dumps([nodes, proxies(), ray.get(ray.remote(proxies).remote())]))
"""


@pytest.mark.needs("ray")
@pytest.mark.parametrize("earlier", ["", "import ray"], ids=["fresh", "ray already imported"])
def test_it_contacts_nothing_and_leaves_agents_their_proxy(earlier, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(GUARD)
    own_proxy = f"http://{LOOPBACK}:1"
    variables = {"https_proxy": own_proxy, "http_proxy": None, "HTTP_PROXY": None}
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", ".")])
    with scratch_ray_home():
        output, _ = python("-c", earlier + DRIVER, PYTHONPATH=path, **variables)
    assert json.loads(output) == [[LOOPBACK], [None, own_proxy], [None, own_proxy]]
    assert "dashboard.py" in (tmp_path / "guarded").read_text()
    assert not (tmp_path / "refused").exists()
