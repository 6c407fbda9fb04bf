// Gradio runs this once for each fragment, with `element`, `trigger` and `watch` in scope.
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (button) trigger("click", { action: button.dataset.action, value: button.dataset.value });
});

watch("value", () => element.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" }));
