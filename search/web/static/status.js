// Keeps the owner's page up to date. The page works without it.

const INTERVAL = 2000;
let isPressed = false; // a button that is replaced between press and release loses its click

const address = new URL(location);
address.searchParams.delete("token"); // a cookie holds it now
history.replaceState(null, "", address);

async function update() {
  const response = await fetch("status").catch(() => null);
  document.getElementById("offline").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    const isInUse = isPressed || !getSelection().isCollapsed || (focused?.matches(":focus-visible") && !focused.id);
    if (isInUse || fresh.isEqualNode(part)) continue;
    part.replaceWith(fresh);
    if (focused?.id) document.getElementById(focused.id)?.focus({ preventScroll: true });
  }
}

addEventListener("pointerdown", () => (isPressed = true));
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(() => (isPressed = false)));

for (;;) {
  await new Promise((resolve) => setTimeout(resolve, INTERVAL));
  if (!document.hidden) await update().catch(() => {});
}
