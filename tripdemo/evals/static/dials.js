/** Reports the sliders in `element` when one is let go, as "tune", or when their button is pressed, as "file". */
function watchDials(element, report) {
  const send = (action, { dataset, elements }) =>
    report({ action, value: dataset.name, mark: elements.mark.valueAsNumber, error: elements.error.valueAsNumber });
  element.addEventListener("input", ({ target }) => {
    const share = target.valueAsNumber ? `${target.value}%` : "no limit";
    target.closest("label").querySelector("b").textContent = target.name === "error" ? share : target.value;
  });
  element.addEventListener("change", ({ target }) => send("tune", target.form));
  element.addEventListener("click", ({ target }) => target.matches("button") && send("file", target.form));
}
