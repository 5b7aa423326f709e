const MOST_NUMBERS = 250; // more would hide the routes

// Leaflet takes a string for HTML, so users' text always goes in as an element.
const withTip = (layer, text) => layer.bindTooltip(() => element("span", text));

function drawPlan(plan) {
  const summary = document.getElementById("summary");
  for (const text of plan.summary) element("span", text, "", summary);
  if (!window.L) {
    element("span", "Zooming needs a connection.", "", summary);
    element("span", "", "", summary).innerHTML = plan.credit;
    drawStill(document.getElementById("map"), plan);
    if (plan.day) drawDay(document.getElementById("day"), plan.day, plan.routes, () => {});
    return null;
  }
  const stopMarkers = plan.routes.map(route => route.stops.map(([place, , text]) =>
    withTip(L.circleMarker(place, { radius: 3.5, weight: 1.5, color: route.colour, fillColor: "white", fillOpacity: 1 }), text)));
  const show = (route, visit) => {
    stopMarkers.flat().forEach(marker => marker.closeTooltip());
    map.addLayer(groups[route]).setView(stopMarkers[route][visit].getLatLng(), Math.max(map.getZoom(), 16));
    stopMarkers[route][visit].openTooltip();
  };
  if (plan.day) drawDay(document.getElementById("day"), plan.day, plan.routes, show);

  const map = L.map("map", { renderer: L.canvas({ tolerance: 4 }), maxZoom: 20, zoomSnap: 0.25 });
  map.fitBounds(plan.bounds, { padding: [25, 25], maxZoom: 18 });
  L.control.scale().addTo(map);
  drawBackground(map, plan);
  const groups = plan.routes.map((route, index) => L.featureGroup([
    L.polyline(route.served, { color: route.colour, weight: 4, opacity: 0.8, interactive: false }),
    L.polyline(route.deadheading, { color: route.colour, weight: 2, dashArray: "4 6", interactive: false }),
    ...stopMarkers[index],
  ]));
  const left = plan.left.map(({ streets = [], stops = [] }) => L.featureGroup([
    ...streets.map(([line, text]) => withTip(L.polyline(line, { color: "red", weight: 4 }), text)),
    ...stops.map(([place, text]) => withTip(L.circleMarker(place, { radius: 7, color: "darkred", fillColor: "red", fillOpacity: 1 }), text)),
  ]));
  const layers = [...plan.routes, ...plan.left];
  const control = L.control.layers({}, {}, { collapsed: layers.length > 15 }).addTo(map);
  [...groups, ...left].forEach((group, index) => {
    const { colour = "red", title } = layers[index];
    const label = `<span style="color:${colour}">&#9632;</span> ${element("span", title).innerHTML}`;
    control.addOverlay(group.addTo(map), label);
  });
  for (const [place, kind, text] of plan.terminals) {
    const icon = L.divIcon({ className: `terminal ${kind}`, html: kind[0], iconSize: [17, 17] });
    withTip(L.marker(place, { icon }), text).addTo(map);
  }
  addCanvas(map, 450, context => {
    const visible = plan.routes.filter((_, index) => map.hasLayer(groups[index]));
    const isFree = freeSquares(map, 6);
    paintStreetNames(map, context, plan.streets);
    for (const route of visible) paintArrows(map, context, route);
    const view = map.getBounds(), inView = visible.flatMap(route => route.stops).filter(([place]) => view.contains(place));
    if (inView.length > MOST_NUMBERS) return;
    for (const route of visible) paintNumbers(map, context, route, isFree);
  });
  return map;
}

function drawBackground(map, { tiles, credit, streets }) {
  if (credit) map.attributionControl.addAttribution(credit);
  if (tiles && (!tiles.onlyIfServed || location.protocol.startsWith("http"))) {
    L.tileLayer(tiles.url, { attribution: tiles.credit, opacity: 0.6, maxNativeZoom: 19, maxZoom: 20 }).addTo(map);
  }
  const lines = L.polyline(streets.map(([line]) => line), { color: "#c4c4c4", interactive: false });
  const fitWidth = () => lines.setStyle({ weight: Math.min(2 ** ((map.getZoom() - 13.5) / 1.5), 6) });
  map.on("zoomend", fitWidth);
  fitWidth().addTo(map);
}
