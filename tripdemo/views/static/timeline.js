// The Timeline tab: a tree of spans for the keyboard, with a Plotly waterfall beside it, row for row.

const ROW = 28;
const AXIS = 26;
const SECOND = 1000;
const PAGE = 200; // rows drawn at once

class TimelineTab {
  constructor(viewer) {
    this.viewer = viewer;
    this.list = h(".td-tree", { role: "tree", "aria-label": "Spans" });
    this.plot = h(".td-waterfall", { "aria-hidden": "true" });
    this.pager = h(".td-pager");
    this.empty = h("p.td-empty");
    const swatch = (tone, words) => h("span", {}, h(`i.td-swatch.td-${tone}`), words);
    const key = [swatch("accent", "step"), swatch("violet", "model call"), swatch("warn", "tool")];
    this.hint = h("span.td-hint", {}, "Click a bar to inspect it, drag to zoom");
    this.unzoom = h("button.td-link", {}, "Reset zoom");
    this.find = h("input.td-find", { type: "search", "aria-label": "Find spans", placeholder: "Find a name, a model, “failed” or “item 12”" });
    this.find.addEventListener("input", () => ((this.first = 0), viewer.redraw()));
    this.rows = h(".td-rows", {}, this.list, this.plot);
    this.scroller = h(".td-scroll", {}, this.rows);
    this.follower = new Follower(viewer, this.scroller, this.rows, this.pager);
    const legend = h(".td-key", {}, key, swatch("critical", "critical path"));
    const tools = h(".td-tools", {}, legend, this.hint, this.unzoom, this.follower.button, this.find);
    this.element = h(".td-timeline", {}, tools, this.scroller, this.pager, this.empty);
    this.list.addEventListener("keydown", (event) => this.onKey(event));
    this.element.addEventListener("click", (event) => this.onClick(event));
    this.reset();
  }

  reset() {
    Object.assign(this, { opened: new Map(), first: 0, focused: undefined, zoom: undefined });
    this.follower.isOn = true;
    this.find.value = "";
  }

  /** The spans in order, without those under a closed one. A large trace starts open only near its top. */
  visible() {
    const { roots, spans } = this.viewer.run;
    const open = new Set();
    const sought = this.find.value.trim().toLowerCase();
    if (sought) {
      const matches = (span) => {
        const words = [span.name, span.actor, STATES[this.viewer.run.stateAt(span, Infinity)].word];
        return words.some((word) => word?.toLowerCase().includes(sought)) || `item ${span.item + 1}` === sought.replaceAll(",", "");
      };
      return Object.assign(this, { open, order: [...spans.values()].filter(matches) }).order;
    }
    const queue = [...roots];
    for (const span of queue) {
      const fits = spans.size <= PAGE || queue.length + span.children.length <= PAGE;
      if (!(this.opened.get(span.id) ?? (fits || (span.depth === 0 && roots.length === 1)))) continue;
      open.add(span);
      for (const child of span.children) queue.push(child);
    }
    const order = [];
    for (const stack = [...roots].reverse(); stack.length; ) {
      const span = stack.pop();
      order.push(span);
      if (open.has(span)) for (const child of [...span.children].reverse()) stack.push(child);
    }
    return Object.assign(this, { open, order }).order;
  }

  draw(time) {
    const all = this.visible();
    const atWork = this.follower.isMoving && this.follower.isOn && !this.find.value && this.atWork(all, time);
    if (atWork) this.first = PAGE * Math.floor(all.indexOf(atWork) / PAGE);
    if (this.first >= all.length) this.first = 0;
    const spans = (this.drawn = all.slice(this.first, this.first + PAGE));
    this.scroller.hidden = !(this.empty.hidden = spans.length > 0);
    this.find.hidden = this.viewer.run.spans.size <= PAGE / 2;
    setText(this.empty, this.find.value ? "No span matches." : "Each step appears here as it starts, and its bar grows while it works.");
    const stop = spans.find((span) => span.id === this.focused) ?? spans[0];
    fill(this.list, spans.map((span) => this.row(span, time, span === stop)));
    const turn = (by, words, disabled) => h("button.td-button.td-small", { "data-turn": by, disabled }, words);
    const last = this.first + spans.length;
    fill(this.pager, all.length > PAGE && [
      turn(-1, "Earlier", this.first === 0),
      `Rows ${whole(this.first + 1)} to ${whole(last)} of ${whole(all.length)}`,
      turn(1, "Later", last === all.length),
    ]);
    this.plot.style.height = `${AXIS + ROW * spans.length}px`;
    this.follower.show(this.list.children[spans.indexOf(atWork)]);
    // A redraw in the middle of a drag would drop the zoom box.
    if (spans.length && !this.plot._dragging) drawFigure(this.plot, this.figure(spans, time));
    if (this.plot.on && !this.listening) {
      this.listening = true;
      // Plotly would give up the reader's zoom whenever the axis grows.
      this.plot.on("plotly_relayout", (change) => {
        if ("xaxis.range[0]" in change) this.zoom = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
        this.viewer.redraw();
      });
    }
    this.unzoom.hidden = !(this.hint.hidden = Boolean(this.zoom));
  }

  /** Of the rows that are running, the one that began last. */
  atWork(spans, time) {
    const running = spans.filter((span) => this.viewer.run.stateAt(span, time) === "running");
    return running.reduce((last, span) => (span.start >= last.start ? span : last), running[0]);
  }

  row(span, time, isStop) {
    const { run, inspector } = this.viewer;
    const state = run.stateAt(span, time);
    const critical = run.critical.has(span.id);
    const took = state === "pending" ? "" : duration(run.endAt(span, time) - span.start);
    const tagged = span.round && span.round !== span.up?.round;
    const item = span.item != null && (span.up?.kind === "map" || this.find.value) && `item ${whole(span.item + 1)}`;
    const words = [span.name, item, span.round && `round ${span.round}`, STATES[state].word, span.reused && "reused"];
    const way = span.notes?.find((note) => note.way && note.at <= time)?.way;
    const attributes = {
      role: "treeitem",
      tabindex: isStop ? 0 : -1,
      style: `--depth:${Math.min(span.depth, 12)}`,
      "data-span": span.id,
      "data-state": state,
      "aria-level": span.depth + 1,
      "aria-selected": String(inspector.span === span.id),
      "aria-expanded": span.children.length ? String(this.open.has(span)) : null,
      "aria-label": [...words, critical && "on the critical path"].filter(Boolean).join(", "),
      title: span.name,
    };
    return h(
      `.td-row${critical ? ".td-on-path" : ""}`,
      attributes,
      h("span.td-twist"),
      state !== "ok" && stateMark(state),
      h("span.td-name", {}, span.name),
      tagged && h("span.td-chip", {}, h("span.td-wide", {}, "round "), h("span.td-narrow", {}, "r"), span.round),
      item && chip(item),
      span.kind === "map" && chip(`${whole(span.children.length)} items`),
      way && chip(clip(way, 20), "accent"),
      ["abstained", "vetoed"].includes(state) && chip(state, STATES[state].tone),
      span.reused && chip("reused", "violet"),
      span.edited && chip("edited", "violet"),
      h("time", {}, took),
    );
  }

  figure(spans, time) {
    const { run } = this.viewer;
    // While live, the axis grows in steps, so that bars can be seen to grow along it.
    const end = run.live ? 500 * 1.5 ** Math.max(0, Math.ceil(Math.log(run.clock() / 480) / Math.log(1.5))) : run.now;
    const reach = (end || 1) / SECOND;
    const bars = spans.flatMap((span, y) => (span.start <= time ? [{ span, y, state: run.stateAt(span, time) }] : []));
    const length = ({ span }) => run.endAt(span, time) - span.start;
    const onPath = ({ span }) => run.critical.has(span.id) && !(span.node && this.isGroup(span));
    const trace = {
      type: "bar",
      orientation: "h",
      y: bars.map(({ y }) => y),
      base: bars.map(({ span }) => span.start / SECOND),
      x: bars.map((bar) => length(bar) / SECOND),
      width: bars.map(({ span }) => (this.isGroup(span) ? 0.26 : 0.56)),
      hovertext: bars.map((bar) => hover(bar.span, length(bar))),
      hoverinfo: "text",
      marker: {
        cornerradius: 3,
        color: bars.map((bar) => this.colour(bar)),
        opacity: bars.map(({ span }) => (run.live || run.critical.has(span.id) ? 1 : 0.45)),
        // The outline also keeps the shortest bars in sight.
        line: { width: 1.5, color: bars.map((bar) => (onPath(bar) ? "var(--td-text)" : this.colour(bar))) },
      },
    };
    const cursor = { type: "line", x0: time / SECOND, x1: time / SECOND, yref: "paper", y0: 0, y1: 1 };
    const layout = {
      height: AXIS + ROW * spans.length,
      margin: { l: 14, r: 14, t: AXIS, b: 0 },
      uirevision: null,
      hovermode: "y",
      xaxis: {
        side: "top",
        range: this.zoom ?? [-reach * 0.005, reach * 1.01],
        tickformat: reach < 900 ? "~s" : ",~f",
        ticksuffix: "s",
        tickangle: 0,
        zeroline: false,
        showspikes: false,
      },
      yaxis: { visible: false, fixedrange: true, range: [spans.length - 0.5, -0.5] },
      shapes: time === Infinity ? [] : [{ ...cursor, line: { color: "var(--td-blue)", width: 1.5 } }],
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    return { data: [trace], layout, config: { doubleClick: false, showAxisRangeEntryBoxes: false } };
  }

  isGroup(span) {
    return span.kind !== "agent" && span.children.some((child) => child.node);
  }

  colour({ span, state }) {
    if (this.isGroup(span) && state !== "failed") return "var(--td-line)";
    if (span.reused) return "var(--td-line)";
    const tone = state === "ok" ? ({ chat: "violet", tool: "warn" }[span.kind] ?? "accent") : STATES[state].tone;
    return `var(--td-${["cancelled", "interrupted", "abstained"].includes(state) ? "muted" : tone})`;
  }

  onClick(event) {
    const turn = event.target.closest("[data-turn]");
    const span = this.viewer.run.spans.get(Number(event.target.closest(".td-row")?.dataset.span));
    if (span) this.focused = span.id;
    if (event.target === this.unzoom) this.zoom = undefined;
    else if (this.plot.contains(event.target)) {
      // The whole row answers, as a short call's bar is too thin to hit.
      const bar = this.drawn[Math.floor((event.clientY - this.plot.getBoundingClientRect().top - AXIS) / ROW)];
      if (bar) this.viewer.inspect({ span: bar.id });
    } else if (turn) {
      this.first = Math.max(0, this.first + PAGE * turn.dataset.turn);
      this.scroller.scrollTop = 0;
    } else if (span?.children.length && event.target.matches(".td-twist")) {
      this.opened.set(span.id, !this.open.has(span));
      event.stopPropagation();
    }
    this.viewer.redraw();
  }

  onKey(event) {
    const span = this.viewer.run.spans.get(Number(event.target.dataset.span));
    const place = this.order.indexOf(span);
    const isOpen = span.children.length > 0 && this.open.has(span);
    const fold = (opened) => (this.opened.set(span.id, opened), span);
    const keys = {
      ArrowDown: () => this.order[place + 1],
      ArrowUp: () => this.order[place - 1],
      ArrowRight: () => (isOpen ? span.children[0] : fold(true)),
      ArrowLeft: () => (isOpen ? fold(false) : span.up),
      Home: () => this.order[0],
      End: () => this.order.at(-1),
      Enter: () => this.viewer.inspect({ span: span.id }),
      " ": () => this.viewer.inspect({ span: span.id }),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    const next = keys[event.key]();
    if (!next || !this.order.includes(next)) return;
    this.focused = next.id;
    this.first = PAGE * Math.floor(this.order.indexOf(next) / PAGE);
    this.draw(this.viewer.replay.time);
    this.list.querySelector('[tabindex="0"]').focus();
  }
}

function hover(span, ms) {
  const { inputTokens, outputTokens, costUsd } = span.usage ?? {};
  const used = span.usage && `${whole(inputTokens)} tokens in, ${whole(outputTokens)} out · cost ${money(costUsd)}`;
  const about = [duration(ms), span.actor !== span.name && span.actor, span.round && `round ${span.round}`];
  const lines = [span.name, about.filter(Boolean).join(" · "), used].filter(Boolean);
  return lines.map((line) => plotlyText(clip(line, 70))).join("<br>");
}
