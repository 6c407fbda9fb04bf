// Replay: the run at any of its moments. `time` is Infinity while the run is shown as it stands.

const STEP_MS = 750;
const ENDINGS = { ok: "is done", failed: "fails", cancelled: "is stopped", waiting: "waits for an answer" };

class Replay {
  constructor(viewer) {
    this.viewer = viewer;
    this.toggle = h("button.td-button.td-primary");
    this.slider = h("input", { type: "range", min: 0, "aria-label": "Replay position" });
    this.clock = h("span.td-clock");
    const paces = [h("option", { value: "steps" }, "Step by step"), h("option", { value: "true" }, "True speed")];
    this.pace = h("select", { "aria-label": "Replay pace" }, paces);
    this.leave = h("button.td-button.td-small", {}, "End replay");
    this.element = h(".td-replay", { hidden: true }, this.toggle, this.slider, this.clock, this.pace, this.leave);
    this.toggle.addEventListener("click", () => (this.timer ? this.pause() : this.play()));
    this.slider.addEventListener("input", () => this.scrub(Number(this.slider.value)));
    this.leave.addEventListener("click", () => (this.end(), viewer.redraw(), this.toggle.focus()));
    this.reset();
  }

  reset() {
    clearTimeout(this.timer);
    Object.assign(this, { time: Infinity, timer: undefined, steps: undefined });
  }

  /** A tab that was opened only for the replay is given back. */
  end() {
    this.reset();
    this.viewer.lent = undefined;
  }

  get active() {
    return this.time !== Infinity;
  }

  /** Everything that happened, in order. Groups add nothing of their own to watch, so they are left out. */
  get moments() {
    if (this.steps) return this.steps;
    const steps = [];
    for (const span of this.viewer.run.spans.values()) {
      const notes = (span.notes ?? []).filter((note) => note.topic !== "guardrail" || note.tone !== "good");
      const told = notes.filter((note) => note.tone || ["vote", "model", "revision"].includes(note.topic));
      for (const { at, text } of told) steps.push({ at, text });
      if (span.children.some((child) => child.node) || (!span.node && span.up?.node && span.kind === "chat")) continue;
      const by = span.actor && span.actor !== span.name ? `, on ${span.actor}` : "";
      steps.push({ at: span.start, text: `${span.name} ${span.reused ? "is reused" : "starts"}${by}.` });
      const vote = told.find((note) => note.topic === "vote");
      // A judge's vote and its end are one moment.
      if (vote && span.end != null) Object.assign(steps.findLast((step) => step.at === vote.at), { at: span.end });
      else if (span.end != null) steps.push({ at: span.end, text: `${span.name} ${ENDINGS[span.status] ?? "ends"}.` });
    }
    steps.sort((a, b) => a.at - b.at);
    return (this.steps = [{ at: 0, text: "The run begins." }, ...steps, { at: Infinity }]);
  }

  scrub(place) {
    this.pause();
    this.go(place);
  }

  go(place, time = this.moments[place].at) {
    if (!this.active) this.viewer.showMotion();
    Object.assign(this, { place, time });
    if (!this.active) this.end();
    this.viewer.redraw();
  }

  play() {
    if (!this.active) this.go(0);
    this.advanceSoon();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.viewer.redraw();
  }

  advanceSoon() {
    const since = performance.now();
    const stepwise = this.pace.value === "steps";
    const advance = () => {
      const { moments, viewer } = this;
      if (stepwise) this.go(Math.min(moments.length - 1, this.place + Math.ceil(moments.length / 150)));
      else {
        const time = this.time + performance.now() - since;
        if (time >= viewer.run.now) this.go(moments.length - 1);
        else this.go(moments.findLastIndex((moment) => moment.at <= time), time);
      }
      if (this.active) this.advanceSoon();
    };
    this.timer = setTimeout(advance, stepwise ? STEP_MS : 50);
    this.viewer.redraw();
  }

  draw() {
    const { run } = this.viewer;
    this.element.hidden = run.live || run.spans.size === 0;
    if (this.element.hidden) return;
    const last = this.moments.length - 1;
    const offer = this.pace.value === "steps" ? "Replay step by step" : "Replay";
    setText(this.toggle, this.timer ? "Pause" : this.active ? "Play" : offer);
    this.toggle.dataset.icon = this.timer ? "pause" : "play";
    Object.assign(this.slider, { max: last, value: this.active ? this.place : last });
    const clock = `${duration(Math.min(this.time, run.now))} of ${duration(run.now)}`;
    this.slider.setAttribute("aria-valuetext", clock);
    setText(this.clock, clock);
    this.leave.disabled = !this.active;
  }

  get status() {
    return `Replay, step ${this.place + 1} of ${this.moments.length}: ${clip(this.moments[this.place].text, 160)}`;
  }
}
