// The host's link has done its work once the page is here, and must not be copied along with a run's.
const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(history.state, "", address);
}

// A file that is dropped anywhere on the page goes to the import box of the Runs tab.
const holdsFiles = (event) => event.dataTransfer?.types.includes("Files");
document.addEventListener("dragover", (event) => holdsFiles(event) && event.preventDefault());
document.addEventListener("drop", async (event) => {
  // An upload box has already taken what was dropped on it.
  if (!holdsFiles(event) || event.defaultPrevented) return;
  event.preventDefault();
  const dropped = new DataTransfer();
  for (const file of event.dataTransfer.files) dropped.items.add(file);
  document.querySelector(".sections [role=tab][data-tab-id=runs]")?.click();
  for (let tries = 0; tries < 200; tries++) {
    const box = document.querySelector(".import input[type=file]");
    if (box) return Object.assign(box, { files: dropped.files }).dispatchEvent(new Event("change", { bubbles: true }));
    await new Promise((later) => setTimeout(later, 50));
  }
});
