// Gradio runs this once for each fragment, with `element`, `trigger` and `watch` in scope.
element.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  const inputs = button.closest("[data-fields]")?.querySelectorAll("input[name]") ?? [];
  const typed = Object.fromEntries([...inputs].map((input) => [input.name, input.value]));
  trigger("click", { action: button.dataset.action, value: button.dataset.value, typed });
});

// On a narrow page the click began a smooth scroll to the viewer, and only another smooth scroll ends that.
watch("value", () => {
  const how = innerWidth <= 960 ? { block: "center", behavior: "smooth" } : { block: "nearest" };
  element.querySelector("[role=alert]")?.scrollIntoView(how);
});
