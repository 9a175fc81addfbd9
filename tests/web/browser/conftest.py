import pytest


@pytest.fixture(autouse=True)
def long_backlog(monkeypatch):
    """These tests play whole games at once, faster than any socket is written."""
    monkeypatch.setattr("gopoo_env.web.connection.BACKLOG", 10_000)
