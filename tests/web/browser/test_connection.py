"""The page behind a bad network, and behind a real HTTPS proxy."""

import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager

import pytest

from tests.support import processes
from tests.support.browser import (
    DESKTOP,
    browsers,
    centre_of,
    let_pass,
    needs_chromium,
    press,
    requests_of,
    shown,
    step,
    take_seat,
)
from tests.support.relay import relaying
from tests.support.room_games import fix_the_seed
from tests.support.rooms import eventually, serving, synchronous

pytestmark = needs_chromium

LOST = ".toast:has-text('Connection lost')"
HEARTBEAT, PATIENCE, LONGEST_RETRY = 2, 5, 4  # the page's, in seconds
NGINX = shutil.which(os.environ.get("NGINX", "nginx"))
DOMAIN = "cards.test"
NGINX_CONF = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem;
        ssl_certificate_key key.pem;
        location / {{
            proxy_pass {server};
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
            proxy_set_header X-Forwarded-For $remote_addr;
        }}
    }}
}}
"""


@asynccontextmanager
async def behind_a_relay(folder, **settings):
    async with (
        serving(folder, **settings) as server,
        relaying(server) as relay,
        browsers(relay.url, DESKTOP, frozen=True) as (page,),
    ):
        yield server, relay, page


async def lose(relay, page):
    relay.cut()
    await let_pass(page, HEARTBEAT + PATIENCE)
    await shown(page, LOST)


@synchronous
async def test_a_silent_death_is_noticed_and_the_seat_comes_back(tmp_path):
    async with behind_a_relay(tmp_path) as (server, relay, page):
        ann, bo = await server.people()
        await take_seat(page, bo)
        await lose(relay, page)
        assert await ann.move(0) == "accepted"
        await let_pass(page, 30)
        await shown(page, f"{step(0)} ~ * {LOST}")

        relay.mend()
        while await page.locator(LOST).count():  # by its own tries
            await let_pass(page, 0.25)
        await shown(page, step(1))
        await press(page, ".move.draw")
        await ann.reach(2)

        # A phone that wakes, or finds a network, does not wait for the next try.
        for event in (
            "dispatchEvent(new Event('online'))",
            "document.dispatchEvent(new Event('visibilitychange'))",
        ):
            await lose(relay, page)
            await let_pass(page, 1)  # its next try now hangs, for some seconds
            relay.mend()
            dead = server.room(bo).seats[1].link
            await page.evaluate(event)
            await eventually(lambda dead=dead: server.room(bo).seats[1].link not in (dead, None))
            await shown(page, LOST, count=0)

        await lose(relay, page)
        await press(page, "#leave")
        await press(page, "dialog .button:not(.primary)")
        await shown(page, "#quick")
        relay.mend()
        await page.reload()  # even a later visit tells the server
        await eventually(lambda: ann.notices == ["Guest 1 has left."])


@synchronous
async def test_a_socket_that_hangs_is_given_up_and_a_lost_reply_takes_no_second_seat(tmp_path):
    async with behind_a_relay(tmp_path) as (server, relay, page):
        await shown(page, "#create")
        relay.stall()
        await press(page, "#create")
        await shown(page, "#create:disabled")
        await let_pass(page, 2 * PATIENCE + 1)
        await shown(page, ".toast:has-text('cannot be reached')")
        assert await page.is_enabled("#create")
        relay.mend()

        ann = await server.create(players=3)
        await page.fill("#code", ann.code)
        for control, rooms in ((".joining button", 1), ("#create", 2)):
            relay.swallow = b'"seated"'
            await press(page, control)
            await eventually(lambda: relay.swallow is None)
            await let_pass(page, PATIENCE + 0.5)
            await shown(page, "#room-code")
            assert len(server.lobby.rooms) == rooms
            await press(page, ".brand")
        assert [bool(seat) for seat in ann.seats] == [True, True, False]


@synchronous
async def test_with_lag_nothing_is_sent_twice(tmp_path, monkeypatch):
    async with behind_a_relay(tmp_path) as (server, relay, page):
        fix_the_seed(monkeypatch)
        sent, relay.lag = requests_of(page), 0.15
        ann = await server.create("poopyhead", pace="steady")
        await server.join(ann.code)
        await take_seat(page, ann)
        await let_pass(page, 3)
        match = server.match(ann)

        # The tap is on its way as the tick ends, and is repeated on the new table.
        tap = await centre_of(page, "[data-action]:enabled")
        await shown(page, step(0, "beat"))
        relay.stall()
        await page.mouse.click(*tap)
        match.end_tick()
        relay.mend()
        await shown(page, step(1))
        await page.mouse.click(*tap)
        await eventually(lambda: match.choices)
        await page.mouse.click(*tap)
        match.end_tick()
        await shown(page, step(2))
        assert [request["step"] for request in sent if request["type"] == "move"] == [0, 1]
        assert await page.locator(".toast").count() == 0

        await take_seat(page, await server.create(players=3))
        await page.mouse.dblclick(*await centre_of(page, "#start"))
        await shown(page, ".board.gopoo")
        assert [request["type"] for request in sent].count("start") == 1


@pytest.mark.skipif(not NGINX, reason="needs nginx on PATH, or $NGINX")
@synchronous
async def test_a_game_through_an_https_proxy(tmp_path):
    certify = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={DOMAIN}"
    command = ["openssl", *certify.split(), "-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, device = f"https://{DOMAIN}:{port}", DESKTOP | {"ignore_https_errors": True}
    to_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP *.test 127.0.0.1"]

    async with serving(tmp_path, allow_hosts=[DOMAIN]) as server:
        (tmp_path / "nginx.conf").write_text(NGINX_CONF.format(port=port, server=server.url))
        with processes.start(NGINX, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr") as nginx:
            try:
                await eventually(lambda: (tmp_path / "nginx.pid").exists() or nginx.poll())
                async with browsers(url, device, device, flags=to_loopback) as (ann, bo):
                    await ann.get_by_role("button", name="2", exact=True).click()
                    await ann.click("#create")
                    link = await ann.input_value("#link")
                    assert link.startswith(f"{url}/#")
                    await bo.goto(link)
                    await bo.click("#join")
                    await ann.click(".move.draw")
                    await bo.reload()
                    await bo.click(".move.draw")
                    await ann.wait_for_selector(step(2))
                    stranger = await ann.request.get(
                        f"https://127.0.0.1:{port}", headers={"Host": "other.test"}
                    )
                    assert stranger.status == 403
            finally:
                nginx.kill()
