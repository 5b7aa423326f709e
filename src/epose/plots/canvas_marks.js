// A canvas over or under the routes, which `paint(context)` fills again after each move of the map.
function addCanvas(map, zIndex, paint) {
  const pane = map.createPane(`canvas${zIndex}`);
  Object.assign(pane.style, { zIndex, pointerEvents: "none" });
  const canvas = L.DomUtil.create("canvas", "leaflet-zoom-hide", pane);
  const repaint = () => {
    const size = map.getSize(), scale = devicePixelRatio;
    L.DomUtil.setPosition(canvas, map.containerPointToLayerPoint([0, 0]));
    Object.assign(canvas, { width: size.x * scale, height: size.y * scale });
    Object.assign(canvas.style, { width: `${size.x}px`, height: `${size.y}px` });
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    paint(context);
  };
  map.on("moveend resize overlayadd overlayremove", repaint);
  repaint();
}

// Says for a point of the screen whether it is the first to claim its square of a grid.
function freeSquares(map, side) {
  const taken = new Set(), size = map.getSize();
  return ({ x, y }) => {
    const square = `${Math.floor(x / side)} ${Math.floor(y / side)}`;
    return x > 0 && y > 0 && x < size.x && y < size.y && !taken.has(square) && taken.add(square);
  };
}

function turned(context, point, angle, draw) {
  context.save();
  context.translate(point.x, point.y);
  context.rotate(angle);
  draw();
  context.restore();
}

function paintArrows(map, context, route) {
  const spacing = 110, isFree = freeSquares(map, 40), view = L.bounds([0, 0], map.getSize());
  Object.assign(context, { strokeStyle: route.colour, lineWidth: 2.5 });
  let ahead = spacing / 2;
  for (const line of [...route.served, ...route.deadheading]) {
    const points = line.map(place => map.latLngToContainerPoint(place));
    for (let k = 1; k < points.length; k++) {
      const [start, end] = L.LineUtil.clipSegment(points[k - 1], points[k], view) || [];
      if (!start) continue;
      const step = end.subtract(start), length = end.distanceTo(start);
      for (; ahead < length; ahead += spacing) {
        const tip = start.add(step.multiplyBy(ahead / length));
        if (!isFree(tip)) continue;
        const chevron = new Path2D("M-7 -6 L2 0 L-7 6");
        turned(context, tip, Math.atan2(step.y, step.x), () => context.stroke(chevron));
      }
      ahead -= length;
    }
  }
}

function paintNumbers(map, context, route, isFree) {
  context.font = "bold 10px sans-serif";
  for (const [place, number] of route.stops) {
    const point = map.latLngToContainerPoint(place);
    if (!number || !isFree(point)) continue;
    Object.assign(context, { fillStyle: "white", strokeStyle: route.colour, lineWidth: 2 });
    context.beginPath();
    context.arc(point.x, point.y, 8 + 2 * Math.max(0, `${number}`.length - 2), 0, 2 * Math.PI);
    context.fill();
    context.stroke();
    context.fillStyle = "#111";
    context.fillText(number, point.x, point.y + 0.5);
  }
}

// Each name stands once, beside the longest piece of its street that is in view and has room.
function paintStreetNames(map, context, streets) {
  const view = map.getBounds(), named = new Set(), labels = [];
  const pieces = streets.filter(([line, name]) => name && view.contains(line[0])).map(([line, name]) => {
    const [start, end] = [line[0], line.at(-1)].map(place => map.latLngToContainerPoint(place));
    const middle = line.length > 2 ? map.latLngToContainerPoint(line[line.length >> 1]) : start.add(end).divideBy(2);
    return { name, middle, step: end.subtract(start), length: start.distanceTo(end) };
  });
  Object.assign(context, { font: "11px sans-serif", fillStyle: "#555", strokeStyle: "#f7f6f2", lineWidth: 3 });
  for (const { name, middle, step, length } of pieces.sort((a, b) => b.length - a.length)) {
    if (length < 30 || labels.length > 120) break;
    const reach = context.measureText(name).width / 2;
    if (named.has(name) || labels.some(other => other.middle.distanceTo(middle) < other.reach + reach)) continue;
    named.add(name);
    labels.push({ middle, reach });
    turned(context, middle, Math.atan(step.y / step.x), () => {
      context.strokeText(name, 0, -11);
      context.fillText(name, 0, -11);
    });
  }
}
