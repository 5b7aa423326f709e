"""The HTML map in a real browser, with its scripts served locally."""

import functools
import json
import os
import re
import shutil
import subprocess
import threading
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import EXAMPLES, read_text

import epose

SCRIPTS = Path("/usr/share/javascript")
BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(
    not BROWSER or not (SCRIPTS / "leaflet").exists(), reason="needs chromium and libjs-leaflet"
)

HEAD = """<head><script>errors = []; onerror = message => errors.push(message)</script>
<script src="leaflet/leaflet.js"></script><script src="jquery/jquery.js"></script>
<link rel="stylesheet" href="leaflet/leaflet.css">"""
PROBE = """<script>
const tips = [], map = Object.values(window).find(value => value instanceof L.Map);
map.eachLayer(layer => {
  if (!layer.getTooltip()) return;
  for (const part of layer.getLayers ? layer.getLayers() : [layer]) {
    layer.getTooltip()._source = part;
    map.openTooltip(layer.getTooltip(), map.getCenter());
    tips.push(layer.getTooltip().getElement().textContent.trim());
    map.closeTooltip(layer.getTooltip());
  }
});
const text = selector => [...document.querySelectorAll(selector)].map(e => e.textContent.trim());
document.title = JSON.stringify({errors, tips, layers: text(".leaflet-control-layers label"),
  credit: text(".leaflet-control-attribution")[0]});
</script>"""


def load(result):
    """What the page shows. It also leaves a screenshot in the test's folder."""
    page = result.plot("map.html").read_text("utf-8")
    page = re.sub(r'<script src="https.*?</script>|<link [^>]*https[^>]*>', "", page)
    page = re.sub(r"https://[^\"]*\{z\}", "tiles/{z}", page)
    Path("local.html").write_text(page.replace("<head>", HEAD) + PROBE, "utf-8")
    for name in ("leaflet", "jquery"):
        Path(name).symlink_to(SCRIPTS / name)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=Path.cwd())
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync user-data-dir=profile window-size=1200,900 "
    flags += "dump-dom screenshot=map.png" + " no-sandbox" * (os.geteuid() == 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [BROWSER, *(f"--{flag}" for flag in flags.split())]
        command.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        url = f"http://127.0.0.1:{server.server_port}/local.html"
        dom = subprocess.check_output([*command, url], text=True, timeout=120)
        server.shutdown()
    shown = json.loads(unescape(re.search("<title>(.*)</title>", dom)[1]))
    assert shown["errors"] == []
    return shown


def test_a_street_map_has_a_layer_per_route_and_its_credit():
    result = epose.solve(epose.read(EXAMPLES / "village.osm", max_length=2500), iterations=2000)
    shown = load(result)
    expected = [f"Route {number}" for number in range(1, len(result.routes) + 1)]
    assert [layer[2:].split(":")[0] for layer in shown["layers"]] == [*expected, "Unreachable"]
    assert "OpenStreetMap" in shown["credit"]
    assert any(tip.startswith("Bypass Link") for tip in shown["tips"])


def test_names_are_shown_as_they_were_written():
    name = "<img src=x onerror=errors.push(1)> `${1}` {{7*7}} \\ é &amp; </script>"
    result = epose.solve(read_text(f"name,lat,lon\nYard,47,9\n{name},47.1,9.1\n"), iterations=1)
    assert f"2. {name}" in load(result)["tips"]
