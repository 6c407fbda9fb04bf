// The Topology tab. Python lays it out once; here the nodes take their colours, and a button lies over each.

class TopologyTab {
  constructor(viewer) {
    this.viewer = viewer;
    this.plot = h(".td-graph", { "aria-hidden": "true" });
    this.buttons = h(".td-nodes", { role: "group", "aria-label": "Steps of the workflow" });
    this.sheet = h(".td-sheet", {}, this.plot, this.buttons);
    this.frame = h(".td-frame", {}, this.sheet);
    this.flows = h("input", { type: "checkbox" });
    this.flows.addEventListener("change", () => viewer.redraw());
    this.values = h("dl.td-flows");
    const key = ["pending", "running", "ok", "failed"].map((s) => h("span", {}, stateMark(s), STATES[s].word));
    const files = h(".td-key", {}, this.download("GraphML", "graphml"), this.download("Mermaid", "mmd"));
    const scroller = h(".td-scroll", {}, this.frame);
    this.follower = new Follower(viewer, scroller, this.frame);
    const tools = h(".td-tools", {}, h(".td-key", {}, key), this.follower.button, h("label", {}, this.flows, "Data flow"), files);
    this.element = h(".td-topology", {}, tools, scroller, this.values);
  }

  download(format, ending) {
    const button = h("button.td-link", { title: `Download this graph as ${format}` }, format);
    button.addEventListener("click", () => {
      const { files, nodes } = this.viewer.run.topology;
      const href = URL.createObjectURL(new Blob([files[ending]], { type: "application/octet-stream" }));
      h("a", { href, download: `${nodes[0].name}.${ending}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
    return button;
  }

  draw(time) {
    const { layouts, values } = this.viewer.run.topology;
    const room = this.element.clientWidth;
    const figure = layouts.find((each) => each.layout.width * 0.82 <= room) ?? layouts.at(-1);
    const { width, height } = figure.layout;
    const scale = Math.max(0.82, Math.min(1.1, room / width));
    this.sheet.style.cssText = `width:${width}px;height:${height}px;transform:scale(${scale})`;
    this.frame.style.cssText = `width:${width * scale}px;height:${height * scale}px`;
    const boxes = figure.boxes.map((box) => ({ ...box, ...this.stateOf(box.node, time) }));
    const shapes = [
      ...boxes.filter((box) => !box.leaf).map(outline),
      ...figure.arrows,
      ...(this.flows.checked ? figure.flows : []),
      ...boxes.filter((box) => box.leaf).map(outline),
    ].map((shape) => ({ ...shape, layer: "below" }));
    const config = { staticPlot: true };
    drawFigure(this.plot, { data: figure.data, layout: { ...figure.layout, shapes }, config });
    fill(this.buttons, boxes.map((box) => this.cover(box)));
    const running = boxes.filter((box) => box.leaf && box.state === "running" && box.span);
    const latest = running.sort((a, b) => b.span.start - a.span.start)[0];
    this.follower.show(this.buttons.children[boxes.indexOf(latest)]);
    const flow = ([key, writers, readers]) => [
      h("dt", {}, key),
      h("dd", {}, `${writers.join(", ")} → ${readers.join(", ")}`),
    ];
    const none = h("dd", {}, "No step is known to read what another writes.");
    fill(this.values, this.flows.checked && (values.length ? values.map(flow) : none));
  }

  stateOf(node, time) {
    const { run } = this.viewer;
    const spans = (run.byNode.get(node) ?? []).filter((span) => span.start <= time);
    const latest = (state) => spans.findLast((each) => run.stateAt(each, time) === state);
    // Among a map's items the last to start says little, so one that failed or waits stands for them all.
    const span = latest("running") ?? (spans[0]?.item != null ? latest("failed") ?? latest("waiting") : null) ?? spans.at(-1);
    if (!span) {
      // A group that an import inferred has no span of its own.
      const inner = run.nodes.get(node).children.map((child) => this.stateOf(child, time).state);
      const idle = this.isPassedOver(node, time) ? "unused" : "pending";
      const state = ["running", "waiting", "failed", "cancelled", "interrupted", "ok", "reused"].find((each) => inner.includes(each));
      return { state: state ?? idle, runs: 0 };
    }
    const state = run.stateAt(span, time);
    const reused = spans.filter((each) => each.reused).length;
    const edited = spans.some((each) => each.edited);
    return { state: state === "ok" && span.reused ? "reused" : state, runs: spans.length, reused, edited, span };
  }

  /** A step that has not run never will, once the group around it or the whole run is over. */
  isPassedOver(node, time) {
    const { run, shown } = this.viewer;
    if (run.id && !run.live && time === Infinity && shown.state !== "waiting") return true;
    for (let group = run.nodes.get(node).up; group; group = group.up) {
      const spans = run.byNode.get(group.id);
      if (spans) return spans.every((span) => run.stateAt(span, time) === "ok");
    }
    return false;
  }

  cover({ node, rect: [x, y, width, height], leaf, header, state, runs, reused, edited, span }) {
    const { name, description } = this.viewer.run.nodes.get(node);
    const tally = [
      runs > 1 && `×${whole(runs)}`,
      reused > 0 && (runs > 1 ? `${whole(reused)} reused` : "reused"),
      edited && "edited",
      ["abstained", "vetoed", "waiting"].includes(state) && STATES[state].word,
    ].filter(Boolean);
    const attributes = {
      style: `left:${x}px;top:${y}px;width:${width}px;height:${leaf ? height : header}px`,
      "data-node": node,
      "data-span": span?.id,
      "data-state": state,
      "aria-label": `${name}, ${STATES[state].word}${runs > 1 ? `, ${whole(runs)} times` : ""}`,
      "aria-pressed": String(this.viewer.inspector.node === node),
      title: description ? `${name}: ${description}` : name,
    };
    const badge = tally.length > 0 && h("span.td-badge", {}, tally.join(" · "));
    return h(`button.td-node${leaf ? ".td-leaf" : ""}`, attributes, stateMark(state), badge);
  }
}

function outline({ path, leaf, state }) {
  const { tone } = STATES[state];
  const idle = tone === "muted";
  const tinted = leaf && !idle;
  return {
    type: "path",
    path,
    fillcolor: `var(--td-${tinted ? `${tone}-soft` : leaf ? "bg" : "wash"})`,
    line: {
      color: `var(--td-${tinted || ["running", "failed", "waiting"].includes(state) ? tone : leaf ? "line" : "border"})`,
      width: leaf && state === "running" ? 2 : 1,
      dash: state === "unused" ? "4px,3px" : "solid",
    },
  };
}
