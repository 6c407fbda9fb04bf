// The inspector: all that is known of one span, or of a step that has not run.

class Inspector {
  constructor(viewer) {
    this.viewer = viewer;
    this.element = h("section.td-inspector", { "aria-label": "Inspector", tabindex: -1, hidden: true });
    this.select({});
  }

  select({ span, node }) {
    this.span = span;
    this.node = node ?? this.viewer.run?.spans.get(span)?.node;
    this.element.replaceChildren();
    this.element.scrollTop = 0;
    this.drawnFor = undefined;
  }

  draw(time) {
    const { run, shown, host } = this.viewer;
    const chosen = run.spans.get(this.span ?? run.byNode.get(this.node ?? "")?.[0].id);
    const node = run.nodes?.get(chosen ? chosen.node : this.node);
    this.element.hidden = !chosen && !node;
    if (this.element.hidden || (this.drawnFor === shown && this.time === time)) return;
    Object.assign(this, { drawnFor: shown, time });
    // In a replay, a run of the step that is yet to come gives way to the latest that has begun.
    const begun = (each) => each.start <= time;
    const span = chosen && (begun(chosen) ? chosen : chosen.node && run.byNode.get(chosen.node).findLast(begun));
    const close = h("button.td-button.td-small", { "data-close": true, "aria-label": "Close the inspector" }, "Close");
    const editable = host && shown.can?.edit && time === Infinity && span?.node && node?.output;
    const edit = editable && h("button.td-button.td-small", { "data-action": "edit", "data-value": span.id }, "Edit and run from here");
    const chips = span ? this.chips(span) : chosen && chip("not started yet");
    const head = h("header", {}, h("h4", {}, (chosen ?? node).name), chips, edit, close);
    const about = node?.description && h("p.td-muted", {}, node.description);
    fill(this.element, head, h(".td-body", {}, about, span ? this.sections(span, node) : node && describeNode(node)));
  }

  chips(span) {
    const { run } = this.viewer;
    const { word, tone } = STATES[run.stateAt(span, this.time)];
    return [
      chip(word, tone),
      span.round && chip(`round ${span.round}`),
      span.item != null && chip(`item ${whole(span.item + 1)}`),
      span.reused && chip("reused from the earlier run", "violet"),
      span.edited && chip("edited by a person", "violet"),
      this.time === Infinity && run.critical.has(span.id) && chip("critical path", "critical"),
    ];
  }

  sections(entire, node) {
    const { run } = this.viewer;
    const span = run.asOf(entire, this.time);
    const calls = span.kind === "chat" ? [span] : span.children.filter((child) => child.kind === "chat");
    const tools = span.children.filter((child) => child.kind === "tool");
    const runs = span.node ? run.byNode.get(span.node).filter((each) => each.start <= this.time) : [];
    const first = Math.max(0, runs.indexOf(entire) - 6);
    const inputs = { ...span.inputs };
    if (span.kind === "chat") delete inputs.messages;
    const output = span.writes ?? (span.kind !== "chat" && span.output != null ? { output: span.output } : {});
    const attempts = Math.max(calls.length && 1, ...(span.notes ?? []).map((note) => note.attempt ?? 0));
    return [
      runs.length > 1 && h(".td-runs", {}, runs.slice(first, first + 12).map((each, place) => runButton(each, first + place, entire))),
      facts({
        Kind: span.kind,
        [calls.length ? "Model" : "Done by"]: span.actor,
        Started: `at ${duration(span.start)}`,
        Took: span.end != null && duration(span.end - span.start),
        [node?.tools.length ? "Turns" : "Attempts"]: span.kind !== "chat" && (node?.tools.length ? calls.length : attempts),
        ...usageOf(span),
        Rule: node?.rule,
      }),
      span.error && section("Error", h("pre.td-error", {}, span.error)),
      span.notes && section("Decisions and notes", h("ul.td-notes", {}, span.notes.map((note) => this.note(note)))),
      calls.slice(0, 20).map((call, place) => this.call(call, calls.length > 1 && `Call ${place + 1}: `, call !== span)),
      tools.slice(0, 20).map((tool) => this.tool(tool)),
      h(".td-columns", {}, this.table(span.kind === "chat" ? "Parameters" : "Inputs", inputs), this.table("Output", output)),
      span.node && this.scope(entire, span.status),
    ];
  }

  note({ topic, text, tone, data, attempt }) {
    const more = data != null && h("details", {}, h("summary", {}, "Details"), this.value(data));
    return h("li", {}, chip(topic, tone), h("", {}, text, attempt > 1 && ` (attempt ${attempt})`, more));
  }

  call(call, prefix, isInner) {
    const { run, shown } = this.viewer;
    const messages = call.inputs?.messages == null ? [] : [run.value(call.inputs.messages)].flat();
    const reply = call.output == null ? shown.streams[call.id] : run.value(call.output);
    const said = (role, content) => h(".td-message", {}, h("small", {}, role), block(content));
    const turn = (message, role) => {
      const { role: _, content, reasoning, ...rest } = message?.content === undefined ? { content: message } : message;
      const answer = Object.keys(rest).length ? { content, ...rest } : content;
      return [reasoning && said("reasoning", reasoning), said(role, answer)];
    };
    const turns = messages.flatMap((message) => turn(message, String(message?.role ?? "prompt")));
    if (!turns.length && reply == null && !(isInner && call.error)) return null;
    const link = isInner && h("button.td-link", { "data-span": call.id }, call.name);
    const error = isInner && call.error && h("pre.td-error", {}, call.error);
    return section([prefix, "Prompt and reply ", link], turns, reply != null && turn(reply, "reply"), error);
  }

  tool(tool) {
    const title = ["Tool call ", h("button.td-link", { "data-span": tool.id }, tool.name)];
    const places = { ...tool.inputs, ...(tool.output == null ? {} : { "→ result": tool.output }) };
    return [this.table(title, places), tool.error && h("pre.td-error", {}, tool.error)];
  }

  scope(span, status) {
    const before = this.viewer.run.scopeBefore(span);
    const after = { ...before, ...this.viewer.run.written(span) };
    if (!Object.keys(after).length) return null;
    const mark = (key) => after[key] !== before[key] && chip(key in before ? "changed" : "new", "good");
    const sides = [this.table("Before", before), status !== "running" && this.table("After", after, mark)];
    return h("details.td-scope", {}, h("summary", {}, "Scope before and after"), h(".td-columns", {}, sides));
  }

  table(title, places, mark = () => null) {
    const entry = ([key, place]) => h(".td-entry", {}, h("small", {}, key, " ", mark(key)), this.value(place));
    return Object.keys(places).length > 0 && section(title, Object.entries(places).slice(0, 200).map(entry));
  }

  value(place) {
    return block(this.viewer.run.value(place));
  }
}

const section = (title, ...content) => h("section", {}, h("h5", {}, title), content);

function block(value) {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return h("pre", { tabindex: text.length > 300 ? 0 : null }, clip(text, 200000));
}

function facts(named) {
  const known = Object.entries(named).filter(([, text]) => text);
  return h("dl.td-facts", {}, known.map(([name, text]) => h("", {}, h("dt", {}, name), h("dd", {}, String(text)))));
}

function runButton(span, place, chosen) {
  const where = [span.item != null && `Item ${whole(span.item + 1)}`, span.round && `Round ${span.round}`];
  const attributes = { "data-span": span.id, "aria-pressed": String(span === chosen) };
  return h("button.td-button.td-small", attributes, where.filter(Boolean).join(", ") || `Run ${place + 1}`);
}

function describeNode(node) {
  const { kind, actor, inputs, output, guardrails, rule, tools } = node;
  const lists = { "Only if": node.condition, Reads: inputs.join(", "), Writes: output, Tools: tools.join(", "), Guardrails: guardrails.join(", ") };
  return facts({ Kind: kind, "Done by": actor, ...lists, Rule: rule });
}

/** Tokens and money of `span` and all below it. It agrees with usage.py. */
function usageOf(span) {
  const used = [];
  const counts = (each) => each.usage || (each.kind === "chat" && !each.reused);
  for (const stack = [span]; stack.length; ) {
    const next = stack.pop();
    if (next.usage || (counts(next) && !next.children.some(counts))) used.push(next.usage ?? {});
    for (const child of next.children) stack.push(child);
  }
  const total = (key, show) => {
    const known = used.filter((usage) => usage[key] != null);
    const sum = known.reduce((sum, usage) => sum + usage[key], 0);
    return known.length === used.length ? show(sum) : sum ? `at least ${show(sum)}` : "unknown";
  };
  if (!used.length) return {};
  const cost = total("costUsd", (usd) => money(usd) + (used.some((usage) => usage.estimated) ? " (estimate)" : ""));
  return { "Tokens in": total("inputTokens", whole), "Tokens out": total("outputTokens", whole), Cost: cost };
}
