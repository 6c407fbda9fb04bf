// Small helpers for the other scripts, which are joined into one scope (see assets.py).

/** An element. Children that are strings become text, never markup. */
function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Makes `target` hold what `source` holds with the fewest changes, so focus, scroll and open details last. */
function morph(target, source) {
  const wanted = [...source.childNodes];
  const figures = new Map([...target.querySelectorAll("[data-figure]")].map((el) => [el.dataset.figure, el]));
  morphChildren(target, wanted);
  for (const fresh of target.querySelectorAll("[data-figure]")) {
    const kept = figures.get(fresh.dataset.figure);
    if (kept && !kept.isConnected) fresh.replaceWith(kept);
  }
  for (const figure of figures.values()) if (!figure.isConnected) window.Plotly?.purge(figure);
}

function morphChildren(target, wanted) {
  const present = [...target.childNodes];
  present.slice(wanted.length).forEach((node) => node.remove());
  wanted.forEach((fresh, place) => {
    const node = present[place];
    if (!node) target.append(fresh);
    else if (node.nodeName !== fresh.nodeName || node.dataset?.figure !== fresh.dataset?.figure) {
      node.replaceWith(fresh);
    } else if (node.nodeType !== Node.ELEMENT_NODE) {
      if (node.data !== fresh.data) node.data = fresh.data;
    } else if (!node.dataset?.figure) {
      for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
        if (name === "open" || node.getAttribute(name) === fresh.getAttribute(name)) continue;
        if (fresh.hasAttribute(name)) node.setAttribute(name, fresh.getAttribute(name));
        else node.removeAttribute(name);
      }
      morphChildren(node, [...fresh.childNodes]);
    }
  });
}

function fill(target, ...children) {
  morph(target, h("", {}, children));
}

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

async function copyText(button, text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // An iframe or a plain-HTTP page may have no clipboard API.
    const holder = document.body.appendChild(h("textarea", { style: "position:fixed;opacity:0" }, text));
    holder.select();
    const copied = document.execCommand("copy");
    holder.remove();
    button.focus();
    if (!copied) return;
  }
  const words = (button.dataset.words ??= button.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = words), 2000);
}

function parseHtml(html) {
  const parsed = h("template");
  parsed.innerHTML = html;
  return parsed.content;
}

const clip = (text, limit) => (text.length > limit ? `${text.slice(0, limit - 1)}…` : text);
const chip = (text, tone) => h(`span.td-chip${tone ? `.td-${tone}` : ""}`, {}, text);
const whole = (number) => (number == null ? "unknown" : number.toLocaleString("en"));

// These two agree with words.py.
function duration(ms) {
  if (ms < 999.5) return `${ms.toFixed(ms < 0.995 ? 2 : ms < 9.95 ? 1 : 0)} ms`;
  if (ms < 59950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

function money(usd) {
  if (usd == null) return "unknown";
  if (usd > 0 && usd < 1e-6) return "under $0.000001";
  const maximumFractionDigits = usd >= 1 ? 2 : usd >= 0.001 ? 4 : 6;
  return usd.toLocaleString("en", { style: "currency", currency: "USD", maximumFractionDigits });
}
