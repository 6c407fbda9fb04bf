// The list of runs (see page/history_tab.py). Gradio runs this with `element`, `props`, `trigger` and `watch`.
const { h, morph, parseHtml } = tripdemoViewer;
const [filters, rows, links, problem] = element.querySelectorAll(".filters, .rows, .links, .problem");
const every = Number(element.querySelector(".runs").dataset.every);
const PATIENCE_MS = 5000;
const ticked = new Set();
let pages = 1, asked = 0, answered = 0, askedAt = 0, doomed, html = "", fresh, seen;

const pane = () => tripdemoPanes.beside(element);
const query = () => ({ ...Object.fromEntries(new FormData(filters)), pages, asked: ++asked });

function refresh() {
  askedAt = Date.now();
  trigger("refresh", query());
}

function draw() {
  // A list that moved under the pointer would have another run deleted, so it holds still meanwhile.
  if (!doomed && fresh !== html) {
    const focused = rows.contains(document.activeElement) && document.activeElement;
    const run = focused && focused.closest("li")?.dataset.run;
    morph(rows, parseHtml((html = fresh)));
    const now = run && rows.querySelector(`[data-run="${run}"]`);
    if (now && !now.contains(focused)) now.querySelector(".title").focus({ preventScroll: true });
  }
  for (const row of rows.querySelectorAll("li")) {
    row.querySelector("input").checked = ticked.has(row.dataset.run);
    row.querySelector(".sure").hidden = row.dataset.run !== doomed;
    row.ariaCurrent = row.dataset.run === pane()?.run ? "true" : null;
  }
}

/** A trace that arrives while nothing else is being looked at is opened, and so followed. */
function openArrival() {
  const received = [...rows.querySelectorAll("[data-received]")].map((row) => row.dataset.run);
  const isNew = seen && received.length > 0 && !seen.has(received[0]);
  if (isNew && pane()?.isIdle) trigger("click", { action: "open", value: received[0] });
  seen = new Set([...(seen ?? []), ...received]);
}

watch("value", () => {
  const { deleted, workflows = [] } = props.value;
  if (deleted) {
    ticked.delete(deleted);
    tripdemoPanes.forget(deleted);
  }
  if (Number(props.value.asked) < answered) return;
  [answered, fresh] = [Number(props.value.asked), props.value.html];
  const known = new Set([...filters.workflow.options].map((option) => option.value));
  for (const name of workflows) if (!known.has(name)) filters.workflow.append(h("option", { value: name }, name));
  draw();
  openArrival();
});

filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  [pages, doomed, seen] = [1, undefined, undefined];
  refresh();
});

rows.addEventListener("click", ({ target, detail }) => {
  const run = target.closest("[data-run]")?.dataset.run;
  const action = target.dataset.do;
  if (target.type === "checkbox") {
    if (target.checked) ticked.add(run);
    else ticked.delete(run);
    if (ticked.size > 2) ticked.delete([...ticked][0]);
  } else if (detail > 1) return; // the second half of a double click
  else if (action === "open") trigger("click", { action, value: run });
  else if (action === "more") (pages++, refresh());
  else if (action === "delete" && run === doomed) trigger("remove", { ...query(), run });
  doomed = action === "ask" ? run : undefined;
  draw();
  if (doomed) target.parentElement.querySelector("[data-do=keep]").focus();
});

/** The two runs to compare, the older first. With none chosen, they are the newest two. */
function chosen() {
  const listed = [...rows.querySelectorAll("li")].map((row) => row.dataset.run);
  const pasted = links.value.toLowerCase().match(/[0-9a-f]{32}/g) ?? [];
  if (links.value.trim() && !pasted.length) throw new Error("This is not a link to a run. It should end in ?run= and 32 characters.");
  const own = [...ticked].sort((a, b) => listed.indexOf(b) - listed.indexOf(a));
  const pair = own.length + pasted.length ? [...own, ...pasted] : listed.slice(0, 2).reverse();
  if (pair.length !== 2) throw new Error(`Choose two runs to compare, or paste their links. You have ${pair.length}.`);
  return pair;
}

element.querySelector(".runs").compare = async () => {
  try {
    await pane().compare(...chosen());
    problem.hidden = true;
  } catch (error) {
    Object.assign(problem, { hidden: false, textContent: error.message });
  }
};

new IntersectionObserver(([view]) => view.isIntersecting && refresh()).observe(element);
setInterval(() => {
  const isDue = answered === asked || Date.now() - askedAt > PATIENCE_MS;
  if (isDue && element.offsetParent && !document.hidden) refresh();
}, every);
