// The browser's half of a pane (see widgets/pane.py): it follows one run, and passes its forms to the server.

(() => {
  "use strict";
  const RETRY_MS = 2000;
  const OFFLINE = "The connection to the server is lost. Trying again…";
  const panes = new Map();

  const partOf = (run, part) => `viewer/runs/${encodeURIComponent(run)}/${part}`;

  async function load(run, part, query = {}) {
    const given = Object.entries(query).filter(([, value]) => value != null);
    const reply = await fetch(`${partOf(run, part)}?${new URLSearchParams(given)}`).catch(() => null);
    const body = await reply?.json().catch(() => null);
    if (!reply?.ok) throw new Error(body?.message ?? "The server does not answer.");
    return body;
  }

  /** `shown` with a message of the stream applied (see api/live.py). */
  function changed(shown, { set, patch }) {
    const next = { ...shown, ...set };
    for (const [key, places] of Object.entries(patch)) {
      next[key] = Object.assign(Array.isArray(shown[key]) ? [...shown[key]] : { ...shown[key] }, places);
    }
    return next;
  }

  const inAddress = (name = "run") => new URL(location.href).searchParams.get(name);

  // Where Back or Forward has led. Until that is on screen, a pane that is late must not write over it.
  let sought;
  for (const act of ["pointerdown", "keydown"]) addEventListener(act, () => (sought = undefined), true);

  /** The address bar names what is on screen, so that a reload comes back to it, and Back to what was before. */
  function remember(run, { step = false, versus } = {}) {
    const address = new URL(location.href);
    for (const [name, value] of Object.entries({ run, versus })) {
      if (value) address.searchParams.set(name, value);
      else address.searchParams.delete(name);
    }
    if (sought && sought !== address.href) return;
    sought = undefined;
    const isNew = step && run && inAddress() && address.href !== location.href;
    history[isNew ? "pushState" : "replaceState"](history.state, "", address);
  }

  addEventListener("popstate", () => {
    const run = inAddress(), versus = inAddress("versus"), all = [...panes.values()];
    const pane = all.find(({ root }) => root.offsetParent) ?? all[0];
    sought = run && (versus || run !== pane?.run) && location.href;
    if (sought) pane?.trigger("opened", { action: "open", value: run, versus });
  });

  // The recording that a `data-play` button has asked for. It plays as soon as it is here.
  let toPlay;
  addEventListener("click", ({ target }) => (toPlay = target.closest?.("[data-play]")?.dataset.value ?? toPlay));

  class Pane {
    constructor(element, { plotly, trigger, starting }) {
      Object.assign(this, { trigger, starting, run: "", compared: [], stoppable: false });
      const host = {
        load: (part, query) => load(this.run, part, part === "comparison" ? { other: this.shown.original } : query),
        send: (command) => this.send(command),
      };
      [this.root, this.below] = element.querySelectorAll(".td-viewer, .td-below");
      const onAction = (detail) => {
        this.actedOn = this.run;
        trigger("action", detail);
      };
      this.viewer = tripdemoViewer.mount(this.root, { plotly, host, onAction });
      this.below.addEventListener("click", (event) => this.onBarClick(event));
      // Coming back to a tab brings back its run's address.
      new IntersectionObserver(([seen]) => seen.isIntersecting && this.remember()).observe(this.root);
      // A question may have been answered in another window meanwhile.
      document.addEventListener("visibilitychange", () => {
        if (!document.hidden && this.shown?.state === "waiting" && !this.source) this.follow(this.run);
      });
    }

    /** The view that Python gives for the time when there is no run. */
    give(view) {
      this.idle = view;
      if (this.isIdle) this.show(view);
    }

    remember(options) {
      const [versus, run = this.run] = this.compared;
      if (run) remember(run, { versus, ...options });
    }

    get isIdle() {
      return !this.run && this.compared.length === 0;
    }

    show(shown) {
      const { morph, parseHtml } = tripdemoViewer;
      this.viewer.show(shown);
      if (shown.share !== this.shown?.share) {
        morph(this.below, parseHtml(shown.share ?? ""));
        // Only the browser knows the address under which a proxy shows the page.
        for (const link of this.below.querySelectorAll("[data-link]")) link.value = new URL(link.dataset.link, location.href);
      }
      this.shown = shown;
      if (this.stoppable === Boolean(shown.can?.stop)) return;
      this.stoppable = !this.stoppable;
      this.trigger("busy");
    }

    /** On a phone the viewer lies below the form, out of sight. */
    reveal(behavior = "smooth") {
      const { top } = this.root.getBoundingClientRect();
      if (top < 0 || top > innerHeight - 200) this.root.scrollIntoView({ behavior });
    }

    /** A sign of life, between a click and the server's reply. */
    expect() {
      this.hangUp();
      this.show(this.starting);
      this.reveal();
    }

    hangUp() {
      this.source?.close();
      clearTimeout(this.retry);
      this.source = undefined;
    }

    /** Resolves when the run has ended or waits, or when another has taken its place. */
    follow(run, { reveal, compare } = {}) {
      this.hangUp();
      this.release?.();
      this.replaces = Boolean(this.run) && run !== this.run && !compare;
      Object.assign(this, { run: run ?? "", compared: [], revealing: reveal, comparing: compare });
      if (this.root.offsetParent || run) remember(run, { step: true });
      if (!run) return this.show(this.idle);
      this.listen();
      this.trigger("moved");
      return new Promise((resolve) => (this.release = resolve));
    }

    listen() {
      const source = (this.source = new EventSource(partOf(this.run, "stream")));
      let shown = {};
      source.onmessage = ({ data }) => {
        const wasDone = shown.done;
        this.show((shown = changed(shown, JSON.parse(data))));
        // The page is still being laid out when a link has just opened it.
        if (this.revealing) setTimeout(this.reveal.bind(this), 150, this.revealing);
        this.revealing = undefined;
        if (shown.done && !wasDone) this.settle(shown);
      };
      source.addEventListener("end", () => this.hangUp());
      source.onerror = () => {
        this.hangUp();
        this.viewer.show({ ...this.shown, notices: [OFFLINE] });
        this.retry = setTimeout(() => this.listen(), RETRY_MS);
      };
    }

    settle(shown) {
      if (toPlay === this.run) {
        toPlay = undefined;
        this.viewer.play();
        setTimeout(() => this.root.scrollIntoView({ behavior: "smooth" }), 300);
      }
      // An edit is followed by its comparison, even if the new run stops to ask on the way.
      if (this.comparing && shown.state !== "waiting") {
        this.comparing = false;
        this.viewer.choose("compare");
      }
      // A workflow marks the part of its own tab that answers what was just done, as "What changed" does.
      if (this.replaces && shown.panel?.html.includes("data-focus")) this.viewer.choose("panel");
      // The button that started this run may lie far down the page, and is gone now.
      if (this.actedOn && this.actedOn !== this.run) {
        this.reveal("instant");
        this.root.querySelector("[data-focus]")?.focus({ preventScroll: true });
      }
      this.actedOn = undefined;
      this.release();
      if (shown.refused) this.trigger("refused");
      if (shown.run || !shown.refused) this.trigger("moved");
    }

    /** Resolves to the reason why the server refused `command`, if it did. One is sent at a time. */
    send(command) {
      const sent = () =>
        new Promise((resolve) => {
          this.pending = { command, resolve };
          this.trigger("command", { command });
        });
      return (this.commands = (this.commands ?? Promise.resolve()).then(sent));
    }

    answered(run, refusal) {
      const { command, resolve } = this.pending;
      resolve(refusal);
      // A refused answer may mean that the run has gone on without it.
      if (command.action === "rate" || (refusal && command.action !== "answer")) return;
      this.viewer.aside = refusal && { run, text: refusal };
      this.follow(run, { reveal: !refusal && "smooth", compare: command.action === "edit" || (run === this.run && this.comparing) });
    }

    async compare(first, second) {
      const shown = await load(second, "comparison", { other: first });
      this.hangUp();
      this.release?.();
      Object.assign(this, { run: "", compared: [first, second] });
      this.trigger("cleared");
      this.remember({ step: true });
      this.show(shown);
      this.reveal();
    }

    /** What a link names: a run, or its comparison with another. */
    open(run, versus) {
      return versus ? this.compare(versus, run) : this.follow(run, { reveal: "instant" });
    }

    clear() {
      this.follow("");
      this.trigger("cleared");
    }

    onBarClick({ target }) {
      const action = target.closest("[data-action]")?.dataset.action;
      if (action === "copy") tripdemoViewer.copyText(target, this.below.querySelector("[data-link]").value);
      else if (action === "fork") this.viewer.drawer.open("fork", {});
      else if (action === "compare") {
        this.viewer.replay.reset();
        this.viewer.choose("compare");
        this.reveal();
      }
    }
  }

  window.tripdemoPanes = {
    get: (name) => panes.get(name),
    beside: (element) => [...panes.values()].find((pane) => element.closest(".workbench").contains(pane.root)),
    mount: (name, element, options) => panes.set(name, new Pane(element, options)).get(name),
    /** Takes a deleted run off the screen, and out of the address bar. */
    forget(run) {
      for (const pane of panes.values()) if (pane.run === run || pane.compared.includes(run)) pane.clear();
      if ([inAddress(), inAddress("versus")].includes(run)) remember("");
    },
  };
})();
