// A search box for any site: <script src="https://search.example.com/widget.js" async></script>
// It uses a shadow root, so that its styles and the page's do not affect each other.
(() => {
  const script = document.currentScript;
  const settings = script.dataset;
  const server = new URL(".", script.src);
  const TYPING_PAUSE_MS = 60;
  const LOADING_AFTER_MS = 250; // quicker results show no sign of loading, which would flicker
  const TIMEOUT_MS = 8000;
  const COUNT_AFTER_MS = 2000; // a query that stays in the box this long counts as a search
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
    time { font-size: 12px; opacity: .75; }
    p {
      display: -webkit-box; margin: 0; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2;
      color: var(--faint); font-size: 13px; overflow-wrap: anywhere;
    }
    mark { border-radius: 3px; background: light-dark(#ffeeb0, #54440f); color: var(--ink); }
    [role="status"] { padding: 6px 10px; color: var(--faint); font-size: 13px; }
    .all { font-size: 13px; }
    .section { margin-inline-start: 14px; padding-block: 3px; color: var(--accent); }
    .section small { font-weight: 400; }
    [aria-busy="true"] { opacity: .35; }`;

  // Strings become text nodes, so crawled text is never parsed as HTML.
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
  let loadingTimer;
  let countTimer;
  let queuedKeys = null; // while results are loading: the keys to apply to them when they arrive
  let shown = null; // the results in the list
  let hasFailed = false; // the network failed, so Enter tries again instead of leaving the page
  let lastCounted = "";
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
    const paragraph = element("p", { dir: "auto" });
    let done = 0;
    for (const [start, end] of marks) {
      paragraph.append(letters.slice(done, start).join(""), element("mark", {}, letters.slice(start, end).join("")));
      done = end;
    }
    paragraph.append(letters.slice(done).join(""));
    return paragraph;
  }

  // A browser does not follow a link from a web page to a file.
  function savedTextUrl(hit, link) {
    const url = serverUrl("saved", { url: hit.url, q: shown.corrected ?? shown.query });
    const fragment = link.split("#")[1];
    url.hash = fragment ? `at-${fragment}` : "first-match";
    return url;
  }

  function linkInto(hit, target, attributes, label) {
    const href = /^https?:\/\//.test(target) ? target : savedTextUrl(hit, target);
    const link = element("a", { href, ...attributes }, label);
    return onFollow(link, () => navigator.sendBeacon(serverUrl("api/click", { url: hit.url })));
  }

  // The link to a hit, and then those to its further sections.
  function hitLinks(hit) {
    const link = linkInto(hit, hit.link, {}, element("b", { dir: "auto" }, hit.title || hit.url));
    if (hit.heading && !hit.title.includes(hit.heading)) link.append(element("small", { dir: "auto" }, hit.heading));
    link.append(snippet(hit));
    if (hit.date) link.append(element("time", { datetime: hit.date }, hit.date.slice(0, 10)));
    const sections = hit.sections.map((section) =>
      linkInto(hit, section.link, { class: "section" }, element("small", { dir: "auto" }, section.heading)));
    return [link, ...sections];
  }

  function pageLink(text, parameters) {
    return element("a", { class: "all", href: searchUrl("", parameters) }, text);
  }

  // A visitor who uses the results of a completed word meant that word.
  function onFollow(link, action) {
    for (const type of ["click", "auxclick"]) {
      link.addEventListener(type, () => {
        countSearch(shown.query, isCompleted(shown) ? shown.corrected : shown.query);
        action?.();
        open(false);
      });
    }
    return link;
  }

  const folded = (text) => text.trim().normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const isCompleted = ({ query, corrected }) => corrected && folded(corrected).startsWith(folded(query));

  function linksOf(results) {
    const { query, corrected, suggestion, hits, more, hidden } = results;
    const links = hits.flatMap(hitLinks);
    if (suggestion) links.push(onFollow(pageLink(`Did you mean “${suggestion}”?`, { q: suggestion })));
    if (more || hidden) links.push(onFollow(pageLink("See all results →", { q: corrected ?? query, count: "off" })));
    if (corrected && !isCompleted(results)) {
      links.push(onFollow(pageLink(`Search instead for “${query.trim()}”`, { q: query, correct: "off", count: "off" })));
    }
    return links;
  }

  function summary({ total, corrected, relaxed, hidden, missing_shards: missing }) {
    const count = total ? `${total.toLocaleString("en")} result${total === 1 ? "" : "s"}` : "No results";
    return [
      count,
      corrected && ` for “${corrected.trim()}”`,
      relaxed && total && ", which may lack some of your words",
      hidden && `; safe search hid ${hidden}`,
      missing && "; incomplete, try again later",
    ].filter(Boolean).join("");
  }

  function show(message, links = []) {
    for (const [position, link] of links.entries()) {
      Object.assign(link, { id: `hit-${position}`, role: "option", tabIndex: -1 });
    }
    clearTimeout(loadingTimer);
    list.ariaBusy = "false";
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

  // Put the panel under the box, or above it if there is little room below. It stays inside the window.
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

  // Count a search as `text`, unless `typed` was the last one counted.
  function countSearch(typed, text = typed) {
    const key = typed.trim().toLowerCase();
    if (key === lastCounted) return;
    lastCounted = key;
    fetch(searchUrl("api/search", { q: text, limit: 1, snippets: "off" }), { keepalive: true }).catch(() => {});
  }

  function cancelSearch() {
    for (const timer of [typingTimer, loadingTimer, countTimer]) clearTimeout(timer);
    request.abort();
    queuedKeys = null;
    hasFailed = false;
  }

  function close() {
    if (queuedKeys) cancelSearch(); // or its results would open the list again
    open(false);
  }

  function startSearch() {
    cancelSearch();
    choose(-1);
    if (!input.value.trim()) return show("");
    queuedKeys = [];
    typingTimer = setTimeout(search, TYPING_PAUSE_MS);
    loadingTimer = setTimeout(showLoading, LOADING_AFTER_MS);
  }

  function showLoading() {
    list.ariaBusy = "true";
    status.textContent = "Searching…";
    open(input.matches(":focus"));
  }

  // A browser reports a refused origin and a dead server alike. Only the first answers a request without CORS.
  const serverAnswers = (signal) =>
    fetch(script.src, { method: "HEAD", mode: "no-cors", cache: "no-store", signal }).then(() => true, () => false);

  async function search() {
    const own = (request = new AbortController());
    const timeout = setTimeout(() => own.abort("timeout"), TIMEOUT_MS);
    const url = searchUrl("api/search", { q: input.value, limit: settings.limit ?? 6, typing: "on" });
    const results = await fetch(url, { signal: own.signal }).then((response) => response.json()).catch(() => null);
    const hasAnswered = results || (await serverAnswers(own.signal));
    clearTimeout(timeout);
    if (own.signal.aborted && own.signal.reason !== "timeout") return;
    const keys = queuedKeys;
    queuedKeys = null;
    shown = results?.hits ? results : null;
    if (shown) {
      countTimer = setTimeout(countSearch, COUNT_AFTER_MS, results.query);
      show(summary(results), linksOf(results));
    } else if (!hasAnswered) {
      hasFailed = true;
      const toPage = pageLink("Open the search page →", { q: input.value });
      return show("The search server did not answer. Press Enter to try again.", [toPage]);
    } else {
      if (!results) console.warn(`TSE: ${server} was not started with --allow-origin ${location.origin}`);
      show(results?.error ?? "Press Enter to search.");
    }
    keys.forEach(applyKey);
  }

  // Open the chosen hit, or else the search page with the same results as in the list.
  function submit() {
    if (chosen >= 0 && isOpen()) return list.children[chosen].click();
    if (hasFailed) return startSearch();
    if (!input.value.trim()) return;
    countSearch(input.value);
    const isAsTyped = !queuedKeys && (!shown || (shown.query === input.value && !shown.corrected));
    location.assign(searchUrl("", { q: input.value, ...(isAsTyped ? { count: "off" } : { typing: "on" }) }));
  }

  function applyKey(key) {
    if (key === "Enter") return submit();
    choose(Math.min(Math.max(chosen + (key === "ArrowDown" ? 1 : -1), -1), list.children.length - 1));
  }

  // Search again whenever the list opens, because a page may have been banned or changed since.
  function reopen() {
    list.replaceChildren();
    startSearch();
  }

  input.addEventListener("input", startSearch);
  input.addEventListener("focus", reopen);
  input.addEventListener("blur", () => open(false));
  input.addEventListener("keydown", (event) => {
    event.stopPropagation(); // the page cannot see that this is a text field, and would run its shortcuts
    if (event.isComposing) return;
    const isArrow = ["ArrowDown", "ArrowUp"].includes(event.key);
    if (isArrow && !isOpen() && !queuedKeys) reopen();
    if (queuedKeys && (isArrow || (event.key === "Enter" && queuedKeys.length))) queuedKeys.push(event.key);
    else if (isArrow) applyKey(event.key);
    else if (event.key === "Escape" && isOpen()) close();
    else return;
    event.preventDefault();
  });
  for (const type of ["scroll", "resize"]) addEventListener(type, () => isOpen() && place(), { capture: true });
  panel.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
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
