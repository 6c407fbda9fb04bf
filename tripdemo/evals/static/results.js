/** Calls `openRun` for a click on a point or a case. Returns the function that draws the plots in `element`. */
function showResults(element, openRun) {
  const draw = () => {
    for (const plot of window.Plotly ? element.querySelectorAll("[data-plot]") : []) {
      const style = getComputedStyle(plot);
      const colour = (name) => style.getPropertyValue(name).trim();
      const look = `${plot.clientWidth} ${colour("--td-bg")}`;
      if (!plot.clientWidth || plot.look === look) continue;
      plot.look = look;
      const inColour = (key, value) => (key === "color" ? colour(value.slice(4, -1)) : value);
      const { data, layout } = JSON.parse(plot.dataset.plot, inColour);
      const clear = "rgba(0,0,0,0)";
      layout.xaxis.gridcolor = layout.yaxis.gridcolor = colour("--td-border");
      const font = { family: style.fontFamily, color: colour("--td-muted") };
      const hoverlabel = { bgcolor: colour("--td-bg"), font: { ...font, color: colour("--td-text") } };
      Object.assign(layout, { width: plot.clientWidth, paper_bgcolor: clear, plot_bgcolor: clear, font, hoverlabel });
      Plotly.newPlot(plot, data, layout, { displayModeBar: false, showTips: false }).then(() =>
        plot.on("plotly_click", ({ points }) => points[0].customdata && openRun(points[0].customdata)),
      );
    }
  };
  element.addEventListener("click", ({ target }) => {
    const run = target.closest("[data-run]")?.dataset.run;
    if (run) openRun(run);
  });
  new ResizeObserver(draw).observe(element);
  new MutationObserver(draw).observe(document.body, { attributeFilter: ["class"] });
  return draw;
}
