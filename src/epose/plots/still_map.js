// The plan as one picture, for when Leaflet could not be loaded.
function drawStill(panel, plan) {
  const add = (parent, tag, attributes, text = "") => {
    const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return Object.assign(made, { textContent: text });
  };
  const [[south, west], [north, east]] = plan.bounds, squeeze = Math.cos(north * Math.PI / 180);
  const scale = 700 / Math.max(north - south, (east - west) * squeeze, 0.001);
  const point = ([lat, lon]) => [(lon - west) * squeeze * scale, (north - lat) * scale];
  const [width, height] = point([south, east]);
  const svg = add(panel, "svg", { viewBox: `-20 -20 ${width + 40} ${height + 40}`, width: "100%", height: "100%" });
  const draw = (lines, stroke, weight, dashes = "none") => {
    const d = lines.map(line => `M${line.map(point).join("L")}`).join("");
    add(svg, "path", { d, stroke, fill: "none", "stroke-width": weight, "stroke-dasharray": dashes });
  };
  const mark = (place, stroke, fill, label, text) => {
    const [x, y] = point(place), group = add(svg, "g", {});
    add(group, "title", {}, text);
    add(group, "circle", { cx: x, cy: y, r: 8, stroke, fill, "stroke-width": 2 });
    add(group, "text", { x, y: y + 3.5, "text-anchor": "middle", "font-size": 10 }, label);
  };
  draw(plan.streets.map(([line]) => line), "#c4c4c4", 2);
  for (const { served, deadheading, colour } of plan.routes) {
    draw(served, colour, 4);
    draw(deadheading, colour, 2, "4 6");
  }
  for (const { streets = [], stops = [] } of plan.left) {
    draw(streets.map(([line]) => line), "red", 4);
    for (const [place, text] of stops) mark(place, "darkred", "red", "", text);
  }
  for (const { stops, colour } of plan.routes) {
    for (const [place, number, text] of stops) mark(place, colour, "white", number, text);
  }
  for (const [place, kind, text] of plan.terminals) mark(place, "black", "red", kind[0], text);
}
