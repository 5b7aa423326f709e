"""The HTML map in a real browser, with a local copy of Leaflet."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest
from support import EXAMPLES, read_text

import epose

SCRIPTS = Path("/usr/share/javascript")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(
    not BROWSER or not (SCRIPTS / "leaflet").exists(), reason="needs chromium and libjs-leaflet"
)

ERRORS = "<head><script>errors = []; onerror = message => errors.push(message)</script>"
PROBE = """<script>
const tips = [], tiles = [], all = selector => [...document.querySelectorAll(selector)];
const text = selector => all(selector).map(found => found.textContent.trim());
all("#day .work")[1]?.click();
const opened = text(".leaflet-tooltip");
map?.eachLayer(layer => {
  if (layer instanceof L.TileLayer) tiles.push(layer._url);
  if (layer.getTooltip()) tips.push(layer.openTooltip().getTooltip().getElement().textContent);
  layer.closeTooltip();
});
document.title = JSON.stringify({errors, tips, tiles, opened, credit: text("a"),
  layers: text(".leaflet-control-layers label"), still: text("#map > svg title"),
  rows: text("#day .row > span"), blocks: all("#day .work").map(block => block.title)});
</script>"""


def load(result, leaflet=SCRIPTS / "leaflet", **options):
    """What the page shows when it is opened from a file. It also leaves a screenshot."""
    page = result.plot("map.html", **options).read_text("utf-8")
    page = re.sub(r"https://[^\"]*/leaflet@[^/]*/dist", leaflet.as_uri(), page)
    Path("local.html").write_text(page.replace("<head>", ERRORS) + PROBE, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync user-data-dir=profile window-size=1200,900 "
    flags += "dump-dom screenshot=map.png" + " no-sandbox" * (os.geteuid() == 0)
    command = [BROWSER, *(f"--{flag}" for flag in flags.split())]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", Path("local.html").resolve().as_uri()]
    dom = subprocess.check_output(command, text=True, timeout=120)
    shown = json.loads(unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert shown["errors"] == []
    return shown


def village_day():
    day = epose.read(EXAMPLES / "day" / "orders.xlsx", map=EXAMPLES / "village.osm")
    return epose.solve(day, iterations=500)


def test_a_street_map_has_a_layer_per_route_and_its_credit():
    result = epose.solve(epose.read(EXAMPLES / "village.osm", max_length=2500), iterations=2000)
    shown = load(result)
    expected = [f"Route {number}" for number in range(1, len(result.routes) + 1)]
    assert [layer[2:].split(":")[0] for layer in shown["layers"]] == [*expected, "Unreachable"]
    assert ("OpenStreetMap" in shown["credit"], shown["tiles"]) == (True, [])
    assert any(tip.startswith("Bypass Link") for tip in shown["tips"])


def test_names_are_shown_as_they_were_written():
    name = "<img src=x onerror=errors.push(1)> `${1}` {{7*7}} \\ é &amp; </script>"
    result = epose.solve(read_text(f"name,lat,lon\nYard,47,9\n{name},47.1,9.1\n"), iterations=1)
    shown = load(result, tiles="tiles/{z}/{x}/{y}.png")
    assert f"2. {name}" in shown["tips"]
    assert shown["tiles"] == ["tiles/{z}/{x}/{y}.png"]


def test_a_day_has_a_timeline_whose_stops_lead_to_the_map():
    result = village_day()
    shown = load(result)
    assert shown["rows"] == ["", *(route.vehicle for route in result.routes)]
    assert shown["opened"] == [shown["blocks"][1]]
    assert set(shown["blocks"]) < set(shown["tips"])
    minutes = round(result.routes[0].schedule[0].arrive / 60)
    assert f"arrives {minutes // 60:02}:{minutes % 60:02}" in shown["blocks"][0]


def test_without_a_connection_the_plan_is_a_still_picture():
    shown = load(village_day(), leaflet=Path("missing").resolve())
    assert set(shown["blocks"]) < set(shown["still"])
    assert shown["blocks"]
