function element(tag, text = "", className = "", parent = null) {
  const made = Object.assign(document.createElement(tag), { textContent: text, className });
  parent?.append(made);
  return made;
}

// The timeline. `show(route, visit)` is called with the indices of a stop that was clicked.
function drawDay(panel, { ticks }, routes, show) {
  const first = ticks[0][0], length = ticks.at(-1)[0] - first;
  const addRow = (title, className = "") => {
    const row = element("div", "", `row ${className}`, panel);
    element("span", title, "", row);
    return element("div", "", "track", row);
  };
  const add = (track, className, start, end, text) => {
    const block = element("div", text, className, track);
    block.style.left = `${100 * (start - first) / length}%`;
    if (end !== undefined) block.style.width = `${100 * (end - start) / length}%`;
    return block;
  };
  panel.hidden = false;
  const axis = addRow("", "axis");
  for (const [time, text] of ticks) add(axis, "tick", time, undefined, text);
  routes.forEach((route, index) => {
    const track = addRow(route.name);
    track.parentNode.title = route.facts;
    track.style.setProperty("--colour", route.colour);
    for (const [time] of ticks) add(track, "grid", time);
    add(track, "drive", ...route.span);
    for (const [kind, start, end, visit] of route.blocks) {
      const [, number, text] = route.stops[visit] ?? [];
      const hasRoom = kind === "work" && (end - start) / length > 0.005 * `${number}`.length;
      const block = add(track, kind, start, end, hasRoom ? number : "");
      if (text) Object.assign(block, { title: text, onclick: () => show(index, visit) });
    }
  });
  element("div", "Line: driving. Block: service. Hatched: waiting. Black: reloading.", "key", panel);
}
