// Results as you type, and keyboard control. The server renders every state, and this script swaps it in.

import { box, isModified } from "./shortcuts.js";

const SWAPPED_IDS = ["main", "kept", "safety"];
const TYPING_PAUSE_MS = 40;
const TIMEOUT_MS = 8000;
const COUNT_AFTER_MS = 2000; // a query that stays in the box this long counts as a search
const POLL_MS = 2000; // while the index is empty

const form = box.form;
const ghost = document.getElementById("ghost");
const announcer = document.getElementById("announcer");

let request = new AbortController();
let typingTimer;
let countTimer;
let queuedKeys = null; // while results are loading: the keys to apply to them when they arrive
let shownQueryString = location.search;
let wasTyping = false;
let uncountedUrl = null; // the search that is shown, until it is counted
let lastCounted = searchKey(new URL(location)); // the server counts the search that loads the page

function formUrl() {
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return url;
}

// Loading

function startLoading() {
  clearTimeout(typingTimer);
  clearTimeout(countTimer);
  request.abort();
  queuedKeys = [];
  document.getElementById("main").ariaBusy = "true";
}

// Fetch and show the state at `url`. Resolves to false if that fails, or if a later call replaces this one.
async function show(url, typing) {
  const keys = queuedKeys ?? [];
  startLoading();
  queuedKeys = keys;
  const own = (request = new AbortController());
  const timeout = setTimeout(() => own.abort("timeout"), TIMEOUT_MS);
  const source = new URL(url);
  source.searchParams.set("count", "off");
  if (typing) source.searchParams.set("typing", "on");
  const html = await fetch(source, { signal: own.signal }).then((response) => response.text()).catch(() => "");
  clearTimeout(timeout);
  if (own.signal.aborted && own.signal.reason !== "timeout") return false;
  queuedKeys = null;
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.getElementById("main")) {
    showFailure(url);
    return false;
  }
  for (const id of SWAPPED_IDS) document.getElementById(id)?.replaceWith(page.getElementById(id));
  document.title = page.title;
  announcer.textContent = document.querySelector("[data-announce]")?.textContent ?? "";
  showEnding();
  setTimeout(() => keys.forEach(applyKey)); // after the caller has updated the history
  return true;
}

// Enter tries again wherever the focus is: it submits the box, or follows the link.
function showFailure(url) {
  const main = document.getElementById("main");
  const content = main.querySelector(".content");
  const failure = document.getElementById("failure").content.cloneNode(true);
  content.replaceChildren(...content.querySelectorAll(".active"), failure, document.getElementById("syntax"));
  main.replaceChildren(content);
  main.ariaBusy = "false";
  announcer.textContent = main.querySelector("p").textContent;
  const retry = Object.assign(document.getElementById("retry"), { href: url });
  if (document.activeElement !== box) retry.focus();
}

// Show a state and add it to the history. Keystrokes in a row, and the Enter after them, make one entry.
async function navigate(url, { typing = false, fromBox = false } = {}) {
  if (!(await show(url, typing))) return false;
  const replaces = (fromBox && wasTyping) || url.href === location.href;
  uncountedUrl = new URL(url);
  if (typing) countTimer = setTimeout(countSearch, COUNT_AFTER_MS);
  else countSearch();
  if (typing && document.querySelector("[data-corrected]")) url.searchParams.set("typing", "on");
  history[replaces ? "replaceState" : "pushState"](null, "", url);
  shownQueryString = url.search;
  wasTyping = typing;
  scrollTo(0, 0);
  return true;
}

async function pollWhileEmpty() {
  if (!document.querySelector("[data-empty]") || queuedKeys) return;
  const health = await fetch(new URL("healthz", form.action)).then((response) => response.json()).catch(() => ({}));
  if (health.pages && !queuedKeys) show(new URL(location), wasTyping);
}

// Counting searches and clicks

function searchKey({ searchParams }) {
  const values = ["q", "site", "lang", "filetype", "after", "before"].map((name) => searchParams.get(name) ?? "");
  return values.map((value) => value.trim().toLowerCase()).join("\n");
}

// Count the search that is shown, once. `text` replaces what the visitor typed.
function countSearch(text) {
  const url = uncountedUrl;
  uncountedUrl = null;
  if (!url?.searchParams.get("q")?.trim()) return;
  const headers = searchKey(url) === lastCounted ? { "TSE-Repeat": "1" } : {};
  lastCounted = searchKey(url);
  if (url.searchParams.has("page")) return;
  if (text) url.searchParams.set("q", text);
  // The server counts a request for the page. The cached response later tells it that a visit is a repeat,
  // so the same search under a new URL, as in another order, is fetched too.
  fetch(url, { headers, keepalive: true, referrerPolicy: "no-referrer" }).then((response) => response.text()).catch(() => {});
}

// A visitor who uses the results of a completed word meant that word.
const countUsedSearch = () => countSearch(document.querySelector("[data-completion]")?.dataset.completion);

// Not every browser supports the `ping` attribute, so the script sends it.
function reportClick(link) {
  countUsedSearch();
  if (!link.ping) return;
  navigator.sendBeacon(new URL(link.ping, form.action));
  link.removeAttribute("ping");
}

// The box

// Show the rest of the first suggestion in grey, if all of it fits.
function showEnding() {
  const typed = box.value;
  const suggestion = document.querySelector("#suggestions a")?.textContent ?? "";
  const extendsTyped = typed && box.matches(":dir(ltr)") && suggestion.toLowerCase().startsWith(typed.toLowerCase());
  ghost.textContent = typed;
  ghost.dataset.ending = extendsTyped ? suggestion.slice(typed.length) : "";
  if (ghost.scrollWidth > ghost.clientWidth) ghost.dataset.ending = "";
}

function onInput() {
  showEnding();
  startLoading();
  typingTimer = setTimeout(() => navigate(formUrl(), { typing: true, fromBox: true }), TYPING_PAUSE_MS);
}

function setText(text) {
  box.value = text;
  onInput();
}

function focusEndOfBox() {
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

// Keys. Each action returns whether it used the key.

function moveFocus(step) {
  const stops = [box, ...document.querySelectorAll(".target, [rel=next], #retry")];
  const here = document.activeElement.closest(".hit")?.querySelector(".target") ?? document.activeElement;
  const next = stops[Math.max(stops.indexOf(here), 0) + step];
  if (!next) return false;
  next.focus({ preventScroll: true, focusVisible: true });
  if (next === box) scrollTo(0, 0);
  else (next.closest(".hit") ?? next).scrollIntoView({ block: "nearest" });
  return true;
}

function acceptEnding() {
  const wanted = document.activeElement === box && ghost.dataset.ending && box.selectionStart === box.value.length;
  if (wanted) setText(box.value + ghost.dataset.ending);
  return wanted;
}

function focusOrClearBox() {
  if (document.activeElement === box) setText("");
  else focusEndOfBox();
  return true;
}

function retryIfFailed() {
  const retry = !document.activeElement.matches("a, button, input") && document.getElementById("retry");
  if (retry) retry.click();
  return retry;
}

const KEY_ACTIONS = {
  ArrowDown: () => moveFocus(1),
  ArrowUp: () => moveFocus(-1),
  ArrowRight: acceptEnding,
  Escape: focusOrClearBox,
  Enter: retryIfFailed,
};

function applyKey(key) {
  if (key !== "Enter") KEY_ACTIONS[key]();
  else if (document.activeElement === box) form.requestSubmit();
  else document.activeElement.click();
}

function onKey(event) {
  if (event.defaultPrevented || event.isComposing || isModified(event) || event.target.closest(".dates")) return;
  const choosesHit = ["ArrowDown", "ArrowUp"].includes(event.key) || (event.key === "Enter" && queuedKeys?.length);
  if (queuedKeys && choosesHit) {
    queuedKeys.push(event.key);
    event.preventDefault();
  } else if (KEY_ACTIONS[event.key]?.()) event.preventDefault();
  else if (event.target !== box && /^(\S|Backspace)$/u.test(event.key)) focusEndOfBox();
}

// Links

async function followInPlace(link) {
  const url = new URL(link.href);
  box.value = url.searchParams.get("q") ?? "";
  const isPaging = link.closest(".paging");
  const filter = link.closest(".facets") && link.firstElementChild.textContent;
  if (isPaging) countUsedSearch();
  if (!(await navigate(url))) return;
  const sameFilter = [...document.querySelectorAll(".facets bdi")].find((name) => name.textContent === filter);
  const focused = isPaging ? document.querySelector(".target") : sameFilter?.checkVisibility() && sameFilter.parentElement;
  (focused || (box.value ? document.getElementById("main") : box)).focus({ preventScroll: true });
}

function onClick(event) {
  const link = event.target.closest("a");
  if (!link || event.button > 1) return;
  if (link.origin + link.pathname !== form.action || link.hash) {
    if (link.closest(".hit")) reportClick(link);
  } else if (event.button === 0 && !event.shiftKey && !isModified(event)) {
    event.preventDefault();
    followInPlace(link);
  }
}

// An error page at another path stays static, because the server's links are relative to the search page.
if (location.origin + location.pathname === form.action) {
  box.addEventListener("input", onInput);
  document.addEventListener("click", onClick);
  document.addEventListener("auxclick", onClick);
  document.addEventListener("keydown", onKey);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (matchMedia("(pointer: coarse)").matches) box.blur(); // hides the on-screen keyboard
    navigate(formUrl(), { fromBox: true });
  });
  addEventListener("popstate", () => {
    if (location.search === shownQueryString) return;
    const url = new URL(location);
    box.value = url.searchParams.get("q") ?? "";
    [shownQueryString, wasTyping, uncountedUrl, lastCounted] = [url.search, false, null, searchKey(url)];
    show(url, false);
  });
  setInterval(pollWhileEmpty, POLL_MS);
}
