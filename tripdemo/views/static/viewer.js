// The viewer: a status line, the replay controls, the tabs and the inspector. Only the open tab is drawn.

const TABS = { panel: "", votes: "Votes", revisions: "Revisions", topology: "Topology", timeline: "Timeline", explain: "Explain", compare: "Compare" };
const note = (words) => ({ html: h("p.td-empty", {}, words).outerHTML, figures: "{}" });
const GROWTH_MS = 200;
let mounted = 0;

class Viewer {
  /** A `host` is a page with a server: `load(part, query)` fetches more of the run, and `send(command)` acts on it. */
  constructor(root, { plotly, onAction, host }) {
    Object.assign(this, { root, plotly, onAction, host, parts: {}, id: `td-${++mounted}`, run: new Run(null) });
    this.replay = new Replay(this);
    this.inspector = new Inspector(this);
    Object.assign(this, { drawer: new Drawer(this), prompt: new Prompt(this), ratings: new Ratings(this) });
    this.tabs = { topology: new TopologyTab(this), timeline: new TimelineTab(this) };
    this.build();
    root.addEventListener("click", (event) => this.onClick(event));
    root.addEventListener("keydown", (event) => event.key === "Escape" && this.closeInspector());
    this.tablist.addEventListener("keydown", (event) => this.onTabKey(event));
    new ResizeObserver(() => this.redraw()).observe(root);
    const theme = new MutationObserver(() => this.redraw());
    for (const element of [document.documentElement, document.body]) theme.observe(element, { attributeFilter: ["class"] });
  }

  build() {
    this.label = h("p.td-label", { hidden: true });
    this.status = h("p.td-status", { role: "status", "aria-live": "polite" });
    this.facts = h("p.td-totals");
    this.progress = h("progress", { max: 1, hidden: true, "aria-label": "Progress" });
    this.notices = h(".td-notices", { hidden: true });
    this.stream = h(".td-stream", { hidden: true }, h("small"), h("pre"));
    this.tablist = h(".td-tabs", { role: "tablist", "aria-label": "Views of the run" });
    const panels = Object.keys(TABS).map((key) => {
      const tab = (this.tabs[key] ??= new HtmlTab(this, key));
      const ids = { id: `${this.id}-${key}-tab`, "aria-controls": `${this.id}-${key}` };
      tab.button = this.tablist.appendChild(h("button", { role: "tab", "data-tab": key, ...ids }));
      const names = { id: ids["aria-controls"], "aria-labelledby": ids.id };
      return (tab.panel = h(".td-tabpanel", { role: "tabpanel", tabindex: 0, hidden: true, ...names }, tab.element));
    });
    this.head = h(".td-head", {}, h("span.td-dot"), this.status, this.facts, this.progress);
    const parts = [this.label, this.head, this.notices, this.replay.element, this.prompt.element, this.tablist, this.stream];
    this.root.replaceChildren(...parts, ...panels, this.inspector.element, this.drawer.element);
  }

  /** Shows what `views.view` or `views.compare` returned. */
  show(shown) {
    if (!shown?.spans) return;
    // A copy, as the host may hand over the same object again with new contents.
    this.shown = { ...shown };
    if (shown.run !== this.run.id) {
      Object.assign(this, { run: new Run(shown.run), ratings: new Ratings(this), parts: {} });
      if (this.chosen === "compare") this.chosen = undefined;
      this.drawer.close();
      this.replay.reset();
      this.inspector.select({});
      this.tabs.timeline.reset();
      this.tabs.topology.follower.isOn = true;
      this.stream.hidden = true;
      this.lent = undefined;
    }
    this.run.update(this.shown);
    if (this.run.live) {
      this.parts = {};
      this.replay.reset();
    }
    if (!this.replay.active) this.replay.reset();
    this.draw();
  }

  /** A part of the run that is fetched when it is first needed. Until it is here, its `value` is missing. */
  part(name) {
    if (!this.parts[name]) {
      const part = (this.parts[name] = {});
      const loading = this.host.load(name).then((value) => (part.value = value));
      loading.catch((error) => (part.error = error.message)).then(() => this.redraw());
    }
    return this.parts[name];
  }

  /** The HTML and figures of a tab. In a replay, the workflow's own tab is shown as it stood then. */
  content(key) {
    const { shown, replay, host } = this;
    if (key === "compare") {
      const { value, error } = this.part("comparison");
      return value?.panel ?? note(error ?? "Comparing…");
    }
    if (key !== "panel" || !replay.active) return shown[key];
    if (shown.frames) this.parts.frames ??= { value: JSON.parse(shown.frames) };
    if (!shown.frames && !host) return note("This tab shows how the run ends, so it comes back after the replay.");
    const { value, error } = this.part("frames");
    const frame = value?.frames.findLast(([at]) => at <= replay.time);
    return frame ? { html: value.texts[frame[1]], figures: value.texts[frame[2]] } : note(error ?? "Loading…");
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = undefined;
      if (this.shown) this.draw();
    });
  }

  draw() {
    const { shown, replay, run } = this;
    this.root.dataset.state = shown.state;
    // The slider must stay under the hand that drags it, though the status line grows shorter.
    this.head.style.minHeight = replay.active ? this.head.style.minHeight || `${this.head.offsetHeight}px` : "";
    this.root.toggleAttribute("data-inert", Boolean(shown.inert));
    this.root.toggleAttribute("data-replaying", replay.active);
    this.label.hidden = !shown.label;
    setText(this.label, shown.label ?? "");
    setText(this.status, replay.active ? replay.status : shown.status);
    setText(this.facts, replay.active ? "times are the run’s true times" : shown.facts.join(" · "));
    Object.assign(this.progress, { hidden: shown.progress == null, value: shown.progress ?? 0 });
    // The host's aside is about a question that is gone, and with it the form that could have shown it.
    const notices = [...shown.notices, ...(this.aside && this.aside.run === shown.run && !shown.question ? [this.aside.text] : [])];
    this.notices.hidden = notices.length === 0;
    fill(this.notices, notices.map((text) => h("p", {}, text)));
    this.prompt.draw();
    replay.draw();
    this.drawTabs();
    this.drawStream();
    clearTimeout(this.growth);
    if (!this.root.offsetWidth) return;
    this.tabs[this.current]?.draw(replay.time);
    this.inspector.draw(replay.time);
    if (this.current === "panel" || !this.drawer.element.hidden) this.inspector.element.hidden = true;
    if (run.live && this.current === "timeline") this.growth = setTimeout(() => this.redraw(), GROWTH_MS);
    if (!window.Plotly) this.fetchPlotly();
  }

  /** plotly.js is large, so it waits until the page is idle. */
  fetchPlotly() {
    if (this.fetching) return;
    this.fetching = true;
    const load = () => loadPlotly(this.plotly).then(() => this.redraw()).finally(() => (this.fetching = false));
    if (this.run.id || !window.requestIdleCallback) load();
    else requestIdleCallback(load, { timeout: 1500 });
  }

  drawTabs() {
    const { shown } = this;
    const has = { ...shown, timeline: shown.topology, compare: shown.original && !this.replay.active };
    this.keys = Object.keys(TABS).filter((key) => has[key]);
    const byDefault = shown.panel ? "panel" : shown.votes || !shown.run ? "topology" : "timeline";
    this.current = [this.lent, this.chosen, byDefault].find((key) => this.keys.includes(key));
    this.tablist.hidden = this.keys.length < 2;
    for (const [key, { button, panel }] of Object.entries(this.tabs)) {
      setText(button, key === "panel" ? (shown.panel?.label ?? "") : TABS[key]);
      button.hidden = !this.keys.includes(key);
      button.tabIndex = key === this.current ? 0 : -1;
      button.setAttribute("aria-selected", String(key === this.current));
      panel.hidden = key !== this.current;
    }
  }

  /** Once a model has written, the box stays until the run ends, so that the page does not jump. */
  drawStream() {
    const [id, text] = Object.entries(this.shown.streams)[0] ?? [];
    const span = this.run.spans.get(Number(id));
    const [who, words] = this.stream.children;
    this.stream.hidden = !this.run.live || (this.stream.hidden && !span);
    if (!span) return setText(who, who.textContent.replace(/is writing$/, "wrote"));
    setText(who, `${span.node || !span.up ? span.name : `${span.up.name} (${span.name})`} is writing`);
    setText(words, text);
    words.scrollTop = words.scrollHeight;
  }

  /** Where a replay cannot move the open tab, it opens one that does move. */
  showMotion() {
    if (this.current === "panel" && !this.shown.frames && !this.host) this.lent = "topology";
  }

  /** Replays the run from its start on the topology, and ends on its first tab. */
  play() {
    Object.assign(this, { chosen: undefined, lent: "topology" });
    this.replay.reset();
    this.tabs.topology.follower.isOn = true;
    this.replay.play();
  }

  inspect(target) {
    if (!this.inspector.element.contains(document.activeElement)) this.opener = document.activeElement;
    this.drawer.close();
    this.inspector.select(target);
    this.draw();
    this.inspector.element.focus({ preventScroll: true });
    this.inspector.element.scrollIntoView({ block: "nearest" });
    if (this.opener.matches(".td-node, .td-row")) this.opener.scrollIntoView({ block: "nearest" });
  }

  closeInspector() {
    if (!this.drawer.element.hidden) {
      this.drawer.close();
      this.draw();
      return this.drawer.opener?.focus({ preventScroll: true });
    }
    if (this.inspector.element.hidden) return;
    this.inspector.select({});
    this.draw();
    this.opener?.focus({ preventScroll: true });
  }

  onClick({ target }) {
    const hit = target.closest("[data-action], [data-tab], [data-span], [data-node], [data-close], [data-copy], [data-rate]");
    if (!hit || !this.root.contains(hit)) return;
    const { action, value, tab, span, node, loop, copy, rate } = hit.dataset;
    if (this.host && action === "fork") this.drawer.open("fork", { loop, round: value });
    else if (this.host && action === "edit" && this.inspector.element.contains(hit)) this.drawer.open("edit", { span: value });
    else if (action) this.onAction?.({ action, value: value ?? null, run: this.run.id, loop });
    else if (rate) this.ratings.rate(hit);
    else if (copy !== undefined) copyText(hit, copy);
    else if (tab) this.choose(tab);
    else if (span || node) this.inspect({ span: span && Number(span), node });
    else this.closeInspector();
  }

  choose(key) {
    Object.assign(this, { chosen: key, lent: undefined });
    this.inspector.select({});
    this.draw();
  }

  onTabKey(event) {
    const place = this.keys.indexOf(this.current);
    const to = { ArrowRight: place + 1, ArrowLeft: place - 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.choose(this.keys.at(to % this.keys.length));
    this.tabs[this.current].button.focus();
  }
}

window.tripdemoViewer = { mount: (root, options = {}) => new Viewer(root, options), h, fill, morph, parseHtml, copyText };
