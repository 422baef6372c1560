// A search box for any site: <script src="https://search.example.com/widget.js" async></script>
// It lives in a shadow root, so its styles and the page's leave each other alone.
(() => {
  const script = document.currentScript;
  const settings = script.dataset;
  const server = new URL(".", script.src);
  const TYPING_PAUSE_MS = 60;
  const SETTLED_MS = 2000; // a query left alone this long counts as a search
  const PANEL = { width: 480, height: 240, gap: 6, margin: 8 }; // in pixels: the least size wanted, and spacing

  const STYLES = `
    :host { display: block; max-width: var(--tse-width, 32rem); }
    form {
      all: initial; display: block;
      color-scheme: ${{ light: "light", dark: "dark" }[settings.theme] ?? "inherit"};
      font: 15px/1.45 var(--tse-font, system-ui, sans-serif); color: var(--ink);
      --accent: var(--tse-accent, light-dark(#2350cc, #93b2ff));
      --paper: light-dark(#fff, #161a21); --ink: light-dark(#191d26, #eceff5);
      --faint: light-dark(#59616f, #a3abbb); --line: light-dark(#c9ced8, #3c4453);
    }
    * { box-sizing: border-box; }
    input {
      width: 100%; height: 42px; padding: 0 14px; border: 1px solid var(--line); border-radius: 10px;
      background: var(--paper); color: inherit; font: inherit; font-size: 16px; appearance: none;
    }
    input:focus { outline: 2px solid var(--accent); outline-offset: -1px; }
    .panel {
      inset: auto; margin: 0; padding: 6px; color: inherit; overscroll-behavior: contain;
      border: 1px solid var(--line); border-radius: 12px; background: var(--paper); box-shadow: 0 12px 32px #0003;
    }
    a { display: block; padding: 8px 10px; border-radius: 8px; color: inherit; text-decoration: none; }
    a:hover, [aria-selected="true"] { background: color-mix(in srgb, var(--accent) 11%, transparent); }
    [aria-selected="true"] { outline: 2px solid var(--accent); outline-offset: -2px; }
    b, small { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
    b, .all { color: var(--accent); font-weight: 600; }
    small { font-size: 13px; font-weight: 600; }
    p {
      display: -webkit-box; margin: 0; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
      color: var(--faint); font-size: 13px; overflow-wrap: anywhere;
    }
    mark { border-radius: 3px; background: light-dark(#ffeeb0, #54440f); color: var(--ink); }
    [role="status"] { padding: 6px 10px; color: var(--faint); font-size: 13px; }
    .all { font-size: 13px; }`;

  // Text only ever becomes text nodes.
  function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  const label = settings.placeholder ?? "Search…";
  const input = element("input", {
    type: "search", placeholder: label, autocomplete: "off", spellcheck: "false", dir: "auto", role: "combobox",
    "aria-label": label, "aria-controls": "hits", "aria-expanded": "false", "aria-autocomplete": "list",
  });
  const status = element("div", { role: "status" });
  const list = element("div", { id: "hits", role: "listbox", "aria-label": "Results" });
  // A popover lies above the whole page, where no sidebar or header can clip or cover it.
  const panel = element("div", { class: "panel", popover: "manual" }, status, list);
  const isOpen = () => panel.matches(":popover-open");
  const form = element("form", { role: "search" }, input, panel);

  let request = new AbortController();
  let typingTimer;
  let settledTimer;
  let uncounted = "";
  let chosen = -1;

  function serverUrl(path, parameters) {
    const url = new URL(path, server);
    url.search = new URLSearchParams(parameters);
    return url;
  }

  function searchUrl(path, parameters) {
    const filters = ["site", "lang", "filetype"].filter((name) => settings[name]);
    return serverUrl(path, { ...parameters, ...Object.fromEntries(filters.map((name) => [name, settings[name]])) });
  }

  function snippet({ snippet: text, marks }) {
    const letters = [...text]; // marks count code points
    const shown = element("p", { dir: "auto" });
    let done = 0;
    for (const [start, end] of marks) {
      shown.append(letters.slice(done, start).join(""), element("mark", {}, letters.slice(start, end).join("")));
      done = end;
    }
    shown.append(letters.slice(done).join(""));
    return shown;
  }

  function hitLink(hit) {
    const href = /^https?:\/\//.test(hit.link) ? hit.link : "#";
    const link = element("a", { href }, element("b", { dir: "auto" }, hit.title || hit.url));
    if (hit.heading && !hit.title.includes(hit.heading)) link.append(element("small", { dir: "auto" }, hit.heading));
    link.append(snippet(hit));
    for (const type of ["click", "auxclick"]) {
      link.addEventListener(type, () => {
        countSearch();
        navigator.sendBeacon(serverUrl("api/click", { url: hit.url }));
        open(false);
      });
    }
    return link;
  }

  function summary({ total, corrected, hidden, missing_shards: missing }) {
    const count = total ? `${total.toLocaleString("en")} result${total === 1 ? "" : "s"}` : "No results";
    const notes = (hidden ? `; safe search hid ${hidden}` : "") + (missing ? "; incomplete, try again later" : "");
    return count + (corrected ? ` for “${corrected}”` : "") + notes;
  }

  function show(message, links = []) {
    for (const [position, link] of links.entries()) {
      Object.assign(link, { id: `hit-${position}`, role: "option", tabIndex: -1 });
    }
    list.replaceChildren(...links);
    choose(-1);
    open(input.matches(":focus"));
    status.textContent = message;
  }

  function open(wanted) {
    panel.togglePopover(Boolean(wanted && input.value.trim()));
    input.setAttribute("aria-expanded", isOpen());
    if (isOpen()) place();
  }

  // Under the box, or over it when there is little room below, and always inside the window.
  function place() {
    const box = input.getBoundingClientRect();
    const { clientWidth } = document.documentElement;
    const width = Math.max(box.width, Math.min(PANEL.width, clientWidth - 2 * PANEL.margin));
    const below = innerHeight - box.bottom;
    const over = below < PANEL.height && box.top > below;
    Object.assign(panel.style, {
      width: `${width}px`,
      maxHeight: `${(over ? box.top : below) - PANEL.gap - PANEL.margin}px`,
      left: `${Math.max(Math.min(box.left, clientWidth - PANEL.margin - width), 0)}px`,
      top: over ? "auto" : `${box.bottom + PANEL.gap}px`,
      bottom: over ? `${innerHeight - box.top + PANEL.gap}px` : "auto",
    });
  }

  function choose(position) {
    chosen = position;
    for (const [index, link] of [...list.children].entries()) link.setAttribute("aria-selected", index === chosen);
    input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function countSearch() {
    if (uncounted) {
      const url = searchUrl("api/search", { q: uncounted, limit: 1, snippets: "off" });
      fetch(url, { keepalive: true }).catch(() => {});
    }
    uncounted = "";
  }

  async function search() {
    const { signal } = (request = new AbortController());
    let results;
    try {
      const url = searchUrl("api/search", { q: input.value, limit: settings.limit ?? 6, typing: "on" });
      results = await (await fetch(url, { signal })).json();
    } catch {
      if (signal.aborted) return;
      console.warn(`TSE: ${server} is down, or was not started with --allow-origin ${location.origin}`);
      return show("Press Enter to search.");
    }
    if (results.error) return show(results.error);
    uncounted = results.corrected ?? results.query;
    settledTimer = setTimeout(countSearch, SETTLED_MS);
    const all = element("a", { class: "all", href: searchUrl("", { q: uncounted }) }, "See all results →");
    show(summary(results), [...results.hits.map(hitLink), ...(results.more || results.hidden ? [all] : [])]);
  }

  input.addEventListener("input", () => {
    clearTimeout(typingTimer);
    clearTimeout(settledTimer);
    request.abort();
    choose(-1);
    if (input.value.trim()) typingTimer = setTimeout(search, TYPING_PAUSE_MS);
    else show("");
  });
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // the page cannot see that this is a text field, and would run its shortcuts
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      open(true);
      choose(Math.min(Math.max(chosen + step, -1), list.children.length - 1));
    } else if (event.key === "Escape" && isOpen()) open(false);
    else return;
    event.preventDefault();
  });
  input.addEventListener("focus", () => open(Boolean(status.textContent)));
  input.addEventListener("blur", () => open(false));
  for (const type of ["scroll", "resize"]) addEventListener(type, () => isOpen() && place(), { capture: true });
  panel.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (chosen >= 0 && isOpen()) list.children[chosen].click();
    else if (input.value.trim()) location.assign(searchUrl("", { q: input.value }));
  });

  function mount() {
    const host = document.createElement("tse-search");
    const root = host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet(); // unlike a <style>, it passes a strict content security policy
    sheet.replaceSync(STYLES);
    root.adoptedStyleSheets = [sheet];
    root.append(form);
    const target = settings.target && document.querySelector(settings.target);
    if (settings.target && !target) console.warn(`TSE: no element matches data-target="${settings.target}"`);
    if (target) target.append(host);
    else if (document.body.contains(script)) script.after(host);
    else document.body.prepend(host);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mount);
  else mount();
})();
