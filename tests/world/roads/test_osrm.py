"""A real OSRM, on a made-up map of three towns. Small servers of our own stand in for broken ones."""

import contextlib
import importlib.util
import itertools
import logging
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from tests.support.trips import plan
from tripdemo.world import RouteBrief, plan_route, resolve
from tripdemo.world.roads import osrm

PISA, LUCCA, PISTOIA, FLORENCE = (10.40, 43.715), (10.504, 43.843), (10.917, 43.933), (11.254, 43.771)
BEND = (10.25, 43.85)
ANDERMATT, FURKA, BRIG = (8.594, 46.636), (8.415, 46.573), (7.988, 46.317)
WAYS = [
    ({"highway": "primary", "maxspeed": "50"}, [PISA, BEND, LUCCA]),
    ({"highway": "primary", "maxspeed": "30"}, [LUCCA, PISTOIA, FLORENCE]),
    ({"highway": "primary"}, [ANDERMATT, FURKA, BRIG]),
    ({"highway": "primary"}, [(10.52, 42.925), (10.545, 42.93)]),
    ({"route": "ferry", "motorcar": "yes", "duration": "01:00"}, [(10.545, 42.93), (10.325, 42.812)]),
    ({"highway": "primary"}, [(10.325, 42.812), (10.31, 42.81)]),
]


def programs():
    if found := shutil.which("osrm-routed"):
        return Path(found).resolve().parent
    if spec := importlib.util.find_spec("osrm"):
        return Path(spec.origin).parent / "bin"
    return pytest.skip("OSRM's programs are not here: install osrm-bindings")


def write_map(path):
    numbers = {point: n for n, point in enumerate(dict.fromkeys(p for _, way in WAYS for p in way), 1)}
    nodes = [f'<node id="{n}" lon="{lon}" lat="{lat}"/>' for (lon, lat), n in numbers.items()]
    ways = [
        f'<way id="{n}">'
        + "".join(f'<nd ref="{numbers[point]}"/>' for point in points)
        + "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        + "</way>"
        for n, (tags, points) in enumerate(WAYS, 1)
    ]
    path.write_text(f'<osm version="0.6">{"".join(nodes + ways)}</osm>')


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, tools, port = tmp_path_factory.mktemp("osrm"), programs(), free_port()
    write_map(folder / "map.osm")
    profile = tools.parent / "share/profiles/car.lua"
    for tool, *more in (["extract", "map.osm", "-p", profile], ["contract", "map.osrm"]):
        subprocess.run(
            [tools / f"osrm-{tool}", *more, "-t", "1"], cwd=folder, check=True, capture_output=True
        )
    command = [tools / "osrm-routed", "map.osrm", "-i", "127.0.0.1", "-p", str(port), "-t", "1"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(httpx2.TransportError):
                    httpx2.get(f"http://127.0.0.1:{port}/")
                    break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture
def stand_in():
    """Starts a server that answers with `reply(path)`. Gives its address and the requests that it got."""
    with contextlib.ExitStack() as stack:

        def start(reply):
            asked = []

            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    asked.append(self.headers)
                    status, body = reply(self.path)
                    with contextlib.suppress(OSError):
                        self.send_response(status)
                        self.end_headers()
                        self.wfile.write(body)

                def log_message(self, *_):
                    pass

            http = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(http.shutdown)
            return f"http://127.0.0.1:{http.server_port}", asked

        yield start


def routed(name, url, days=1, **brief):
    """Days with no time for visits go straight from end to end."""
    return plan_route(resolve(name), RouteBrief(days=days, **{"max_day_hours": 1} | brief), router_url=url)


def legs(planned):
    return [leg for day in planned.days for leg in day.legs]


def test_a_legs_length_time_and_line_are_the_routers(server):
    planned = routed("Pisa to Lucca", server)
    (leg,), (estimate,) = legs(planned), legs(routed("Pisa to Lucca", None))
    own = httpx2.get(f"{server}/route/v1/driving/{PISA[0]},{PISA[1]};{LUCCA[0]},{LUCCA[1]}").json()["routes"][
        0
    ]
    assert (leg.source, estimate.source, planned.router_failure) == ("router", "estimate", "")
    assert leg.km == pytest.approx(own["distance"] / 1000, abs=1.5) != estimate.km
    assert leg.minutes == pytest.approx(own["duration"] / 60, abs=5)
    assert BEND in leg.path


def test_a_ferry_is_not_counted_as_driving(server):
    (leg,) = legs(routed("Piombino to Portoferraio", server))
    assert (leg.source, leg.crossings, leg.ferry_minutes) == ("router", 1, 90)
    assert leg.km < 5


def test_days_that_the_router_finds_too_long_are_planned_again(server):
    brief = {"days": 2, "max_drive_minutes": 150, "max_day_hours": 10, "from_home": True}
    planned = routed("Pisa to Florence", server, **brief)
    assert "router" in {leg.source for leg in legs(planned)}
    assert max(day.minutes for day in planned.days) <= 150
    assert [day.overnight for day in planned.days] != [
        d.overnight for d in routed("Pisa to Florence", None, **brief).days
    ]


def test_a_limit_that_real_roads_break_is_reported(server):
    planned = routed("Pisa to Florence", server, max_drive_minutes=120)
    assert planned.minutes > 120
    assert [wish.kind for wish in planned.unmet] == ["drive_minutes"]


def test_the_router_may_not_lead_over_a_closed_pass(server):
    assert legs(routed("Andermatt to Brig", server, month=8))[0].source == "router"
    winter = routed("Andermatt to Brig", server, month=1)
    assert [(leg.source, leg.seasonal_roads) for leg in legs(winter)] == [("estimate", ())]
    assert "closed" in winter.router_failure


def test_off_the_routers_map_the_estimate_stands_and_is_noted(server):
    planned = routed("Lyon to Nice", server)
    assert planned.days == routed("Lyon to Nice", None).days
    assert planned.notes[0] == planned.router_failure
    assert "no road on its map" in planned.router_failure


def test_answers_are_kept_and_a_password_is_sent_but_never_logged(server, stand_in, caplog):
    caplog.set_level(logging.DEBUG)
    url, asked = stand_in(lambda path: (200, httpx2.get(server + path).content))
    url = url.replace("//", "//me:sesame@")
    assert routed("Pisa to Lucca", url) == routed("Pisa to Lucca", url)
    assert [headers["Authorization"] for headers in asked] == ["Basic bWU6c2VzYW1l"]
    assert "sesame" not in caplog.text


async def test_the_setting_reaches_the_plan(server, monkeypatch):
    monkeypatch.setenv("TRIPDEMO_ROUTER_URL", server)
    made = await plan(destination="Pisa to Lucca", days=1, tripType="roadtrip")
    assert "router" in {leg.source for day in made.itinerary for leg in day.legs}


@pytest.mark.parametrize(
    ("status", "body"),
    [(502, b"<html>Bad gateway</html>"), (200, b'{"code": "Ok", "routes": [{"legs": []}]}')],
)
def test_a_broken_router_is_asked_once(stand_in, status, body):
    url, asked = stand_in(lambda _: (status, body))
    for planned in itertools.starmap(routed, [("Pisa to Florence", url), ("Pisa to Lucca", url)]):
        assert f"did not answer with an OSRM route (HTTP {status})" in planned.router_failure
    assert len(asked) == 1


def test_a_silent_router_is_given_up_at_the_time_limit(stand_in, monkeypatch):
    monkeypatch.setattr(osrm, "SECONDS", 0.2)
    released = threading.Event()
    url, _ = stand_in(lambda _: (released.wait(60) and 200, b""))
    failure = routed("Pisa to Lucca", url).router_failure
    released.set()
    assert (
        failure == "The router did not answer within 0.2 seconds, so the distances and times are estimated."
    )
