// Finishes the route map that ../map.py draws, with all that depends on its size and zoom:
// the framing, the pins and names that have room, and street tiles where they can be had.

const TILES = "https://tile.openstreetmap.org/{z}/{x}/{y}.png";
const DISC = 20, DOT = 8, LINE = 14, NUDGE = 13, MOST_ZOOM = 15;
const DAY_ZOOM = 5; // any closer, and the outlines are too coarse
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [1, 1], [-1, -1], [-1, 1]];
const pen = document.createElement("canvas").getContext("2d");
const views = new WeakMap();
const tiles = new Map(); // by address: true once it has loaded

const clamp = (value, low, high) => (low > high ? (low + high) / 2 : Math.min(high, Math.max(low, value)));
const around = (x, y, width, height) => [x - width / 2, y - height / 2, x + width / 2, y + height / 2];
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const sizeOf = (plot) => [plot._fullLayout.width, plot._fullLayout.height];

// A camera is the point in the middle of the map, and the pixels to a unit.
function fit([left, bottom, right, top], [width, height]) {
  const padding = width < 500 ? 34 : 48;
  const scale = Math.min((width - 2 * padding) / (right - left), (height - 2 * padding) / (top - bottom));
  return { x: (left + right) / 2, y: (bottom + top) / 2, scale };
}

// The outlines end at the figure's extent, so the camera stays inside it.
function confine(camera, { extent: [left, bottom, right, top], world }, [width, height]) {
  const least = Math.max(width / (right - left), height / (top - bottom));
  const scale = clamp(camera.scale, least, (256 * 2 ** MOST_ZOOM) / world);
  const [across, up] = [width / 2 / scale, height / 2 / scale];
  return { x: clamp(camera.x, left + across, right - across), y: clamp(camera.y, bottom + up, top - up), scale };
}

// Points a few pixels apart on a line. A null among its `xs` is a break between two legs.
function along(points, xs) {
  return points.flatMap(([x, y], i) => {
    if (xs[i] == null || xs[i + 1] == null) return [];
    const [across, down] = [points[i + 1][0] - x, points[i + 1][1] - y];
    const length = Math.min(200, Math.ceil(Math.hypot(across, down) / 8));
    return Array.from({ length }, (_, step) => [x + (across * step) / length, y + (down * step) / length]);
  });
}

// A line moved to the right of its way, so that the drive back does not hide the drive out.
function keepRight({ x, y }, distance) {
  const angle = (i) => Math.atan2((y[i + 1] ?? y[i]) - (y[i - 1] ?? y[i]), (x[i + 1] ?? x[i]) - (x[i - 1] ?? x[i]));
  return {
    x: x.map((value, i) => (value == null ? null : value + distance * Math.sin(angle(i)))),
    y: y.map((value, i) => (value == null ? null : value - distance * Math.cos(angle(i)))),
  };
}

// Where a crowded pin may go and still touch its place, nearest first.
const beside = ([x, y]) => [NUDGE / 3, NUDGE / 1.5, NUDGE].flatMap((far) =>
  SIDES.map(([across, down]) => [x + (far * across) / Math.hypot(across, down), y + (far * down) / Math.hypot(across, down)]));

// Which pins get their number, and on which side each name goes. The last pin has the first choice.
function arrange(view, camera, [width, height], tiled) {
  const { stops, names, towns, lines, offers } = view.traces;
  const points = (trace) => trace.x.map((x, i) =>
    [width / 2 + (x - camera.x) * camera.scale, height / 2 - (trace.y[i] - camera.y) * camera.scale]);
  const controls = [[width - 48, 0, width, 80], [width - 310, height - 18, width, height]];
  const taken = [];
  const free = (box) => !taken.some((other) => overlap(box, other));
  const inside = (box) => box[0] >= 2 && box[1] >= 2 && box[2] <= width - 2 && box[3] <= height - 2;
  const road = lines.flatMap((line) => along(points(line), line.x)).map((at) => around(...at, 6, 6)).filter(inside);

  // Plotly sets a name off from its marker by 0.625 of the marker's size each way, so a corner takes a smaller one.
  function label(text, [x, y], disc, { size, weight, family }) {
    pen.font = `${weight} ${size}px ${family}`;
    const wide = pen.measureText(text).width + 2;
    const others = discs.filter((other) => other[0] !== x || other[1] !== y);
    const options = SIDES.map(([across, down]) => {
      const corner = across && down, marker = corner ? disc * 0.75 : disc, gap = marker * 0.625 + 1;
      const centre = [x + across * (gap + wide / 2), y + down * (gap + LINE / 2)], box = around(...centre, wide, LINE);
      const side = `${["top", "middle", "bottom"][down + 1]} ${["left", "center", "right"][across + 1]}`;
      // A name that touches another pin could be taken for that pin's, above all from a corner.
      const halo = around(...centre, wide + 14, LINE + 4);
      const doubts = others.filter((other) => overlap(halo, around(...other, DISC, DISC))).length;
      const fits = inside(box) && free(box) && doubts <= (corner || disc < DISC ? 0 : 1);
      const crossed = fits ? road.filter((point) => overlap(box, point)).length : 0;
      return { box, side, marker, fits, cost: 20 * doubts + crossed + (corner ? 1.5 : 0) };
    }).filter(({ fits }) => fits);
    const best = options.sort((a, b) => a.cost - b.cost)[0];
    if (best) taken.push(best.box);
    return best;
  }

  const at = points(stops), order = at.map((_, i) => i).reverse();
  const today = (i) => !view.day || view.visits(i);
  order.sort((a, b) => today(b) - today(a));
  const numbered = [], sides = [], discs = [];
  for (const i of order) {
    const clear = (point) => discs.every(([x, y]) => Math.hypot(x - point[0], y - point[1]) >= DISC);
    const room = today(i) && [at[i], ...beside(at[i])].find(clear);
    if (room) discs.push((at[i] = numbered[i] = room));
    taken.push(around(...at[i], ...Array(2).fill(numbered[i] ? DISC : DOT)));
  }
  taken.push(...controls);
  for (const i of order) sides[i] = numbered[i] && label(names.text[i], at[i], DISC, names.textfont);
  const offered = points(offers).map((point) => free(around(...point, 10, 10)) && point);
  taken.push(...offered.filter(Boolean).map((point) => around(...point, 12, 12)));
  const offerSides = offered.map((point, i) => point && label(offers.text[i], point, 14, offers.textfont));
  taken.push(...road);
  const townSides = points(towns).map((point, i) =>
    !tiled && free(around(...point, 12, 12)) && label(towns.text[i], point, 4, towns.textfont));

  const placed = (trace, found) => ({
    ...trace,
    // Plotly never brings back a label that was once empty.
    text: trace.text.map((text, i) => (found[i] ? text : " ")),
    textposition: trace.text.map((_, i) => found[i]?.side ?? "middle right"),
    marker: { ...trace.marker, size: trace.text.map((_, i) => found[i]?.marker ?? 0), line: { width: 0 } },
  });
  const nudged = {
    x: at.map(([x]) => camera.x + (x - width / 2) / camera.scale),
    y: at.map(([, y]) => camera.y - (y - height / 2) / camera.scale),
  };
  const only = (trace, keep) => ({ ...trace, x: trace.x.map((x, i) => (keep(i) ? x : null)) });
  const dots = { ...stops, name: "dots", mode: "markers", marker: { ...stops.marker, size: DOT } };
  return [
    only(placed(towns, townSides), (i) => townSides[i]),
    ...lines.map((line) => ({
      ...line,
      ...keepRight(line, 2 / camera.scale),
      opacity: !view.day || line.meta === view.day ? 1 : 0.2,
    })),
    only({ ...placed(offers, offerSides), marker: offers.marker }, (i) => offered[i]),
    only(dots, (i) => !numbered[i]),
    placed({ ...names, ...nudged }, sides),
    only({ ...stops, ...nudged }, (i) => numbered[i]),
  ];
}

// Only the tiles in sight are asked for. A file opened from disk asks for none: it is meant to work
// offline, and it cannot send the Referer that OpenStreetMap's tile policy requires.
function tilesFor(plot, camera, [width, height], world) {
  if (!location.protocol.startsWith("http")) return [];
  const z = clamp(Math.round(Math.log2((camera.scale * world) / 256)), 0, MOST_ZOOM);
  const count = 2 ** z, side = world / count, seam = 0.6 / camera.scale;
  const [left, bottom, right, top] = around(camera.x, camera.y, width / camera.scale, height / camera.scale);
  const images = [];
  for (let row = Math.floor(count / 2 - top / side); row < count / 2 - bottom / side; row++) {
    for (let column = Math.floor(count / 2 + left / side); column < count / 2 + right / side; column++) {
      if (row < 0 || row >= count) continue;
      const address = { z, x: ((column % count) + count) % count, y: row };
      images.push({
        source: TILES.replace(/\{(\w)\}/g, (_, name) => address[name]),
        x: column * side - world / 2, y: world / 2 - row * side, sizex: side + seam, sizey: side + seam,
        xref: "x", yref: "y", sizing: "stretch", layer: "below",
      });
    }
  }
  // Until a first tile has arrived, one request is enough to learn whether there is a network.
  const online = [...tiles.values()].includes(true);
  for (const { source } of online ? images : images.slice(0, 1)) load(source, plot);
  return images.filter(({ source }) => tiles.get(source));
}

function load(source, plot) {
  if (tiles.has(source)) return;
  tiles.set(source, false);
  const image = Object.assign(new Image(), { crossOrigin: "anonymous" });
  image.onload = () => {
    tiles.set(source, true);
    const view = views.get(plot);
    view.timer ??= setTimeout(() => { view.timer = null; draw(plot); }, 60);
  };
  image.src = source;
}

function draw(plot) {
  const view = views.get(plot), { meta } = plot.layout, size = sizeOf(plot);
  if (!meta?.route || !plot.clientWidth) return;
  const fitted = fit(meta.days[view.day] ?? meta.frame, size);
  fitted.scale = Math.min(fitted.scale, DAY_ZOOM * fit(meta.frame, size).scale);
  const camera = confine(view.moved ?? fitted, meta, size);
  const [left, bottom, right, top] = around(camera.x, camera.y, ...size.map((pixels) => pixels / camera.scale));
  const images = tilesFor(plot, camera, size, meta.world);
  view.camera = camera;
  const data = arrange(view, camera, size, images.length > 0);
  plot.toggleAttribute("data-tiled", images.length > 0);
  const layout = {
    ...plot.layout,
    xaxis: { ...plot.layout.xaxis, range: [left, right] },
    yaxis: { ...plot.layout.yaxis, range: [bottom, top] },
    // On a phone, a swipe over the whole map must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches && !view.moved ? false : "pan",
    uirevision: undefined,
    images,
  };
  Plotly.react(plot, data, layout, { displayModeBar: false, doubleClick: false, showTips: false });
  for (const button of plot.closest(".tp-map").querySelectorAll(".tp-legend button")) {
    button.ariaPressed = button.dataset.map === String(view.day ?? (view.moved ? "" : "all"));
  }
}

function adopt(plot) {
  if (!plot.layout?.meta?.route) return;
  if (!views.has(plot)) {
    plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change) {
        const [[left, right], [bottom, top]] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
        const view = views.get(plot);
        view.moved = { ...view.camera, x: (left + right) / 2, y: (bottom + top) / 2 };
      }
      draw(plot);
    });
    // A touch has no hover, so a marker leads to its button and adds nothing itself.
    plot.on("plotly_click", ({ points: [point] }) => {
      if (point.data.name === "offers") plot.closest(".tp").querySelectorAll(".tp-nearby button")[point.pointIndex]?.focus();
    });
  }
  const { route } = plot.layout.meta;
  if (views.get(plot)?.route !== route) {
    const named = (name) => plot.data.find((trace) => trace.name === name);
    const lines = plot.data.filter((trace) => trace.mode === "lines");
    const stops = named("stops");
    const view = { route, traces: { stops, names: named("names"), towns: named("towns"), offers: named("offers"), lines } };
    view.visits = (i) => stops.customdata[i].includes(view.day)
      || lines.some((line) => line.meta === view.day && line.x[0] === stops.x[i] && line.y[0] === stops.y[i]);
    views.set(plot, view);
  }
  draw(plot);
}

document.addEventListener("td-figure", (event) => adopt(event.target));
document.addEventListener("click", (event) => {
  const button = event.target.closest?.("[data-map]");
  const plot = button?.closest(".tp-map").querySelector(".js-plotly-plot"), view = views.get(plot);
  if (!view?.camera) return;
  const factor = { in: 2, out: 0.5 }[button.dataset.map];
  if (factor) view.moved = { ...view.camera, scale: view.camera.scale * factor };
  else Object.assign(view, { moved: null, day: Number(button.dataset.map) || null });
  draw(plot);
});
