// A run's spans as the browser holds them, and what can be read from them at any time.

const UNFINISHED = { end: undefined, writes: undefined, output: undefined, usage: undefined, error: undefined };

class Run {
  constructor(id) {
    Object.assign(this, { id, now: 0, heard: 0 });
    this.clear();
  }

  clear() {
    Object.assign(this, { rows: [], spans: new Map(), roots: [], byNode: new Map(), order: [] });
  }

  /** Takes the newest view, parsing only the spans that changed. */
  update(shown) {
    const take = (row, place) => row === this.rows[place] || this.take(JSON.parse((this.rows[place] = row)), place);
    // In a trace that arrives piece by piece, a parent may come after its children.
    if (shown.spans.length < this.rows.length || !shown.spans.every(take)) {
      this.clear();
      shown.spans.forEach(take);
    }
    const live = shown.state === "running";
    // An update that took long to arrive must not turn the clock back.
    this.now = live && this.live ? Math.max(shown.now, this.clock()) : shown.now;
    Object.assign(this, { live, heard: performance.now(), values: shown.values });
    this.inputs = JSON.parse(shown.inputs);
    this.critical = new Set(JSON.parse(shown.critical));
    if (shown.topology !== this.packedTopology) {
      this.topology = JSON.parse((this.packedTopology = shown.topology));
      this.nodes = new Map(this.topology?.nodes.map((node) => [node.id, node]));
      for (const node of this.nodes.values()) for (const child of node.children) this.nodes.get(child).up = node;
    }
  }

  /** False if `row` does not fit the tree as it stands. */
  take(row, place) {
    const known = this.order[place];
    if (known) {
      if (known.id !== row.id || known.parent !== row.parent || known.node !== row.node) return false;
      // A span that is resumed loses its end.
      return Object.assign(known, UNFINISHED, { notes: undefined }, row);
    }
    const up = this.spans.get(row.parent);
    const span = (this.order[place] = { ...row, up, depth: up ? up.depth + 1 : 0, children: [] });
    (up?.children ?? this.roots).push(span);
    this.spans.set(span.id, span);
    if (!this.byNode.has(span.node)) this.byNode.set(span.node, []);
    return this.byNode.get(span.node).push(span);
  }

  clock() {
    return this.live ? this.now + performance.now() - this.heard : this.now;
  }

  value(place) {
    return JSON.parse(this.values[place]);
  }

  endAt(span, time) {
    return Math.max(span.start, Math.min(time, span.end ?? this.clock()));
  }

  stateAt(span, time) {
    if (time < span.start) return "pending";
    const state = time < (span.end ?? this.now) ? "running" : span.status;
    if (span.up?.kind !== "vote" || state === "running") return state;
    const told = (span.up.notes ?? []).filter((note) => note.at <= time);
    if (told.some((note) => note.abstained === span.name)) return "abstained";
    return state === "ok" && told.some((note) => note.vetoedBy?.includes(span.name)) ? "vetoed" : state;
  }

  /** `span` with only what was known of it at `time`. */
  asOf(span, time) {
    if (time === Infinity || time >= span.end) return span;
    const notes = span.notes?.filter((note) => note.at <= time);
    const children = span.children.filter((child) => child.start <= time).map((child) => this.asOf(child, time));
    return { ...span, ...UNFINISHED, status: "running", notes: notes?.length ? notes : undefined, children };
  }

  /** The scope that `span` began with, as places in `values`. */
  scopeBefore(span) {
    const line = [];
    for (let step = span; step; step = step.up) line.push(step);
    const scope = { ...this.inputs };
    for (const step of line.reverse()) {
      if (step.up?.kind === "map" || this.nodes.get(step.up?.node)?.concurrent) continue;
      const siblings = step.up?.children ?? this.roots;
      for (const earlier of siblings.slice(0, siblings.indexOf(step))) {
        if (earlier.end <= step.start) Object.assign(scope, this.written(earlier));
      }
    }
    // A planner may hand a step more, or write between steps: what was really read settles it.
    for (const step of line) if (step.node) Object.assign(scope, step.inputs);
    return scope;
  }

  /** What `span` left in the scope. The ballots of a vote and the items of a map stay inside them. */
  written(span) {
    const order = [];
    for (const stack = [span]; stack.length; ) {
      const next = stack.pop();
      if (next.status !== "ok") continue;
      order.push(next);
      if (next.kind !== "vote" && next.kind !== "map") for (const child of next.children) stack.push(child);
    }
    return order.reduceRight((scope, step) => Object.assign(scope, step.writes), {});
  }
}

const STATES = {
  pending: { word: "waiting", mark: "○", tone: "muted" },
  running: { word: "running", mark: "●", tone: "blue" },
  ok: { word: "done", mark: "✓", tone: "good" },
  reused: { word: "reused", mark: "↻", tone: "violet" },
  failed: { word: "failed", mark: "✕", tone: "bad" },
  cancelled: { word: "stopped", mark: "■", tone: "warn" },
  interrupted: { word: "interrupted", mark: "!", tone: "warn" },
  waiting: { word: "needs an answer", mark: "?", tone: "violet" },
  abstained: { word: "abstained", mark: "∅", tone: "warn" },
  vetoed: { word: "vetoed", mark: "⊘", tone: "bad" },
  unused: { word: "not run", mark: "–", tone: "muted" },
};

const stateMark = (state) =>
  h(`span.td-mark.td-${STATES[state].tone}`, { "data-state": state, "aria-hidden": "true" }, STATES[state].mark);
