// Drawing Plotly figures in the page's own colours, and the tabs that Python renders as HTML.

let plotlyLoading;

function loadPlotly(url) {
  if (window.Plotly) return Promise.resolve();
  plotlyLoading ??= new Promise((resolve, reject) => {
    const script = document.head.appendChild(h("script", { src: url }));
    script.onload = resolve;
    script.onerror = () => {
      plotlyLoading = undefined;
      reject(new Error("plotly.js could not be loaded."));
    };
  });
  return plotlyLoading;
}

const plotlyText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function template(font) {
  const axis = { gridcolor: "var(--td-border)", linecolor: "var(--td-border)", zerolinecolor: "var(--td-border)" };
  const hoverlabel = {
    bgcolor: "var(--td-bg)",
    bordercolor: "var(--td-line)",
    font: { color: "var(--td-text)", family: font },
    namelength: -1,
  };
  const clear = "rgba(0,0,0,0)";
  const text = { family: font, size: 12, color: "var(--td-muted)" };
  return { layout: { paper_bgcolor: clear, plot_bgcolor: clear, font: text, xaxis: axis, yaxis: axis, hoverlabel } };
}

/** Draws `figure` unless it is already there. Any string "var(--td-…)" in it becomes that colour. */
function drawFigure(element, figure) {
  if (!window.Plotly || !element.offsetWidth) return;
  const style = getComputedStyle(element);
  // With the size in the layout, a resize is one more change to draw.
  const size = { width: element.clientWidth, height: element.clientHeight || 360 };
  const layout = { ...size, uirevision: "kept", template: template(style.fontFamily), ...figure.layout };
  const text = JSON.stringify({ ...figure, layout }).replace(
    /(?<=[:,[])"var\((--td-[a-z-]+)\)"/g,
    (written, name) => JSON.stringify(style.getPropertyValue(name).trim() || written),
  );
  if (element.tdDrawn === text) return;
  const ready = JSON.parse((element.tdDrawn = text));
  const config = { displayModeBar: false, displaylogo: false, showTips: false, ...ready.config };
  Plotly.react(element, ready.data, ready.layout, config).then(() =>
    element.dispatchEvent(new CustomEvent("td-figure", { bubbles: true })),
  );
}

/** `figure` without the points that came after `time`. A trace says when each came in `meta.at`. */
function figureAt(figure, time) {
  const data = figure.data.map((trace) => {
    const early = (values) => values.map((value, place) => (trace.meta.at[place] <= time ? value : null));
    return trace.meta?.at ? { ...trace, y: early(trace.y), text: early(trace.text) } : trace;
  });
  return { ...figure, data };
}

class HtmlTab {
  constructor(viewer, key) {
    Object.assign(this, { viewer, key, element: h(`.td-${key}`) });
  }

  draw(time) {
    const { html, figures } = this.viewer.content(this.key);
    const changed = html !== this.html;
    if (changed) morph(this.element, parseHtml((this.html = html)));
    if (this.key === "votes") this.viewer.ratings.draw(this.element);
    if (figures !== this.packed) this.figures = JSON.parse((this.packed = figures));
    for (const element of this.element.querySelectorAll("[data-from], [data-until]")) {
      const { from, until } = element.dataset;
      element.hidden = time < Number(from ?? 0) || (until !== undefined && time >= Number(until));
    }
    this.time = time;
    // Plotly takes several frames, so new words reach the screen first.
    if (changed) this.pending ??= requestAnimationFrame(() => requestAnimationFrame(() => this.drawFigures()));
    if (!this.pending) this.drawFigures();
  }

  drawFigures() {
    this.pending = undefined;
    for (const element of this.element.querySelectorAll("[data-figure]")) {
      const figure = this.figures[element.dataset.figure];
      if (!figure) continue;
      if (figure.layout?.height) element.style.height = `${figure.layout.height}px`;
      drawFigure(element, this.time === Infinity ? figure : figureAt(figure, this.time));
    }
  }
}
