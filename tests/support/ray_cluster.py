"""A real Ray cluster of two nodes, on loopback, that reports to nobody.

A test module takes the fixture by importing `ray_cluster`, with a `noqa` for the unused name.
"""

import os
import secrets
import tempfile
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from gopoo_env.parallel.cluster import LOOPBACK, kept_private


@contextmanager
def scratch_ray_home():
    """Keeps Ray's files and its access token away from the user's own."""
    # Not pytest's folder: Ray's socket paths must stay under about 100 characters.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        variables = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": TOKEN}
        with patch.dict(os.environ, variables):
            yield


TOKEN = secrets.token_hex(32)  # one for the process, since Ray reads it only once


@contextmanager
def two_nodes(cpus_each=1):
    """Yields a `ray.cluster_utils.Cluster`, not connected to. Its `address` is for `--ray`."""
    with scratch_ray_home(), kept_private():
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            node = {"node_ip_address": LOOPBACK, "num_cpus": cpus_each}
            cluster.add_node(**node, include_dashboard=False, no_monitor=True, gcs_server_port=0)
            cluster.add_node(**node)
            yield cluster
        finally:
            cluster.shutdown()


@pytest.fixture(scope="module")
def ray_cluster():
    pytest.importorskip("ray")
    with two_nodes() as cluster:
        yield cluster
