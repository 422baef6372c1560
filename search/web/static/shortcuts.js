// The keyboard shortcuts that focus the search box, on every page.

export const box = document.getElementById("q");

export const isModified = (event) => event.ctrlKey || event.metaKey || event.altKey;

document.documentElement.classList.add("scripted");

document.addEventListener("keydown", (event) => {
  const slash = event.key === "/" && event.target !== box && !isModified(event);
  if (slash || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    box.focus();
    box.select();
  }
});
