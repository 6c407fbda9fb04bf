// The forms that fork, edit, answer and rate a run. Python says which fields they have (see forms.py).

let fieldsMade = 0;

function formField({ name, label: named, section, kind, choices, value, hint, required, when }) {
  const label = section ? `${section} · ${named}` : named;
  const id = `td-field-${++fieldsMade}`;
  const about = hint && h("small", { id: `${id}-hint` }, hint);
  const shared = { name: `:${name}`, "aria-describedby": hint ? `${id}-hint` : null };
  const box = { "data-kind": kind, "data-when": when || null };
  if (kind === "radio") {
    const option = ([words, each]) =>
      h("label", {}, h("input", { ...shared, type: "radio", value: each, checked: each === value, required }), words);
    return h("fieldset.td-field", box, h("legend", {}, label), h(".td-options", {}, choices.map(option)), about);
  }
  const options = choices.map(([words, each]) => h("option", { value: each }, words));
  const own = { ...shared, id, required };
  const input =
    kind === "select"
      ? h("select", own, !choices.some(([, each]) => each === value) && h("option", { value: "" }), options)
      : ["text", "lines", "json", "any"].includes(kind)
        ? h("textarea", { ...own, rows: Math.min(10, value.split("\n").length + 1 + value.length / 120) | 0, spellcheck: String(kind === "text") })
        : h("input", { ...own, type: "text", autocomplete: "off", inputmode: kind === "number" ? "decimal" : null, list: options.length ? `${id}-list` : null });
  input.value = value;
  const suggestions = kind === "line" && options.length > 0 && h("datalist", { id: `${id}-list` }, options);
  return h(".td-field", box, h("label", { for: id }, label), input, suggestions, about);
}

/** `send(typed)` resolves to the reason for a refusal, which is shown in the form with nothing typed lost. */
function buildForm(fields, button, send) {
  const refusal = h("p.td-refusal", { role: "alert", hidden: true });
  // A lone choice among a few is answered with one click.
  const instant = fields.length === 1 && fields[0].kind === "radio";
  const submit = ([words, value]) => h("button.td-button.td-primary", { type: "submit", value }, words);
  const buttons = h(".td-options", {}, instant ? fields[0].choices.map(submit) : submit([button]));
  const form = h("form.td-form.td-live", {}, !instant && fields.map(formField), refusal, buttons);
  const typed = () => Object.fromEntries([...new FormData(form)].map(([name, text]) => [name.slice(1), text]));
  const fit = () => form.querySelectorAll("[data-when]").forEach((box) => (box.hidden = box.dataset.when !== typed().change));
  form.addEventListener("change", fit);
  // The second click of a double click may land on the next question, which nobody has read yet.
  buttons.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
  fit();
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const reason = await send(instant ? { [fields[0].name]: event.submitter.value } : typed());
    form.ariaBusy = null;
    refusal.hidden = !reason;
    setText(refusal, reason ?? "");
    if (reason) refusal.scrollIntoView({ block: "nearest" });
  });
  return form;
}

/** The fork or edit form. It takes the inspector's place, and keeps what is typed until it is closed. */
class Drawer {
  constructor(viewer) {
    this.viewer = viewer;
    this.element = h("section.td-inspector.td-drawer", { tabindex: -1, hidden: true });
  }

  async open(action, where) {
    const { host } = this.viewer;
    const turn = (this.turn = {});
    this.opener = document.activeElement;
    const spec = await host.load(action, where).catch((error) => ({ title: "This cannot be done", about: error.message }));
    if (this.turn !== turn) return;
    const close = h("button.td-button.td-small", { "data-close": true, "aria-label": "Close the form" }, "Close");
    const form = spec.fields && buildForm(spec.fields, spec.button, (typed) => host.send({ action, ...spec.where, typed }));
    const other = ([words, loop]) =>
      h("button.td-button.td-small", { "data-action": "fork", "data-loop": loop, "aria-pressed": String(loop === spec.where.loop) }, words);
    const body = h(".td-body", {}, spec.loops?.length > 1 && h(".td-runs", {}, spec.loops.map(other)), h("p.td-muted", {}, spec.about), form);
    this.element.replaceChildren(h("header", {}, h("h4", {}, spec.title), close), body);
    Object.assign(this.element, { hidden: false, ariaLabel: spec.title });
    this.viewer.draw();
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.turn = undefined;
    this.element.hidden = true;
  }
}

/** What a run that has not finished needs from a person: an answer, or to be resumed. */
class Prompt {
  constructor(viewer) {
    this.viewer = viewer;
    this.element = h("section.td-prompt", { hidden: true, "aria-label": "What the run needs" });
  }

  draw() {
    const { shown, host, replay } = this.viewer;
    const resumable = Boolean(host && shown.can?.resume);
    const key = `${shown.run} ${shown.question} ${resumable} ${shown.can?.answer?.id}`;
    this.element.hidden = replay.active || !(shown.question || resumable);
    if (key === this.key) return;
    this.key = key;
    this.element.dataset.kind = shown.question ? "question" : "resume";
    if (shown.question) {
      this.element.innerHTML = shown.question;
      if (!host || !shown.can?.answer) return;
      const { fields, id } = shown.can.answer;
      this.element.append(buildForm(fields, "Send the answer", (typed) => host.send({ action: "answer", question: id, typed })));
    } else if (resumable) {
      const about = h("p.td-muted", {}, "Go on from where it ended. No finished step or model call is repeated.");
      this.element.replaceChildren(buildForm([], "Resume", () => host.send({ action: "resume" })), about);
    }
  }
}

/** A visitor's own rating of each round's candidate, in the slots that the Votes tab leaves for it. */
class Ratings {
  constructor(viewer) {
    Object.assign(this, { viewer, given: new Map(), refusals: new Map() });
  }

  draw(tab) {
    const { host, shown } = this.viewer;
    const slots = host && shown.can?.rate ? tab.querySelectorAll(".td-rating") : [];
    if (slots.length) this.loading ??= host.load("ratings").then((all) => this.take(all), () => {});
    for (const slot of slots) {
      const key = `${slot.dataset.round} ${slot.dataset.loop}`;
      const given = this.given.get(key) ?? 0;
      const star = (score) =>
        h("button", { "data-rate": score, "data-lit": score <= given, "aria-pressed": String(score === given), "aria-label": `Rate ${score} of 5` }, "★");
      const refusal = this.refusals.get(key);
      fill(slot, h(`small${refusal ? ".td-bad" : ""}`, {}, refusal || "Your rating"), [1, 2, 3, 4, 5].map(star));
    }
  }

  take(ratings) {
    for (const { loop, round, score } of ratings) this.given.set(`${round} ${loop}`, score);
    this.viewer.redraw();
  }

  async rate(button) {
    const { loop, round } = button.parentElement.dataset;
    const rating = { loop, round, score: Number(button.dataset.rate) };
    const refusal = await this.viewer.host.send({ action: "rate", ...rating });
    this.refusals.set(`${round} ${loop}`, refusal);
    this.take(refusal ? [] : [rating]);
  }
}
