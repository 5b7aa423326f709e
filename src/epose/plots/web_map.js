function drawRoutes(map, depot, layers) {
  const overlays = {};
  for (const layer of layers) {
    const { title, colour, served = [], deadheading = [], arrows = [], stops = [], streets = [] } = layer;
    const lines = (points, style) => L.polyline(points, { color: colour, opacity: 0.85, ...style });
    const stop = { radius: 5, color: colour, fillColor: "white", fillOpacity: 1 };
    overlays[`<span style="color:${colour}">&#9632;</span> ${title}`] = L.featureGroup([
      lines(served, { weight: 4 }),
      lines(deadheading, { weight: 2, dashArray: "4 6" }),
      lines(arrows, { weight: 2.5, opacity: 1 }),
      ...streets.map(([points, name]) => lines(points, { weight: 4 }).bindTooltip(name)),
      ...stops.map(([place, name]) => L.circleMarker(place, stop).bindTooltip(name)),
    ]).addTo(map);
  }
  const yard = { radius: 9, color: "black", fillColor: "red", fillOpacity: 1 };
  L.circleMarker(depot, yard).bindTooltip("Depot").addTo(map);
  L.control.layers({}, overlays, { collapsed: layers.length > 15 }).addTo(map);
}
