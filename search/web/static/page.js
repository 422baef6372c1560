// Results as you type, and keyboard control. The server renders every state; this swaps it in.

import { box, isModified } from "./shortcuts.js";

const SWAPPED = ["main", "kept", "safety"];
const TYPING_PAUSE_MS = 40;
const SETTLED_MS = 2000; // a query left alone this long counts as a search

const form = box.form;
const ghost = document.getElementById("ghost");
const announcer = document.getElementById("announcer");

let request = new AbortController();
let typingTimer;
let settledTimer;
let uncounted = null; // the parameters of the search on show, if the server has not counted it
let shownSearch = location.search;
let wasTyping = false;

function formUrl() {
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  return url;
}

// Show the state at `url`. Resolves to false if a later call overtook this one.
async function show(url, typing) {
  clearTimeout(typingTimer);
  clearTimeout(settledTimer);
  request.abort();
  const { signal } = (request = new AbortController());
  const source = new URL(url);
  if (typing) source.searchParams.set("typing", "on");
  let page;
  try {
    const reply = await fetch(source, { signal });
    page = new DOMParser().parseFromString(await reply.text(), "text/html");
  } catch {
    if (signal.aborted) return false;
  }
  if (!page?.getElementById("main")) {
    showOffline();
    return false;
  }
  for (const id of SWAPPED) document.getElementById(id)?.replaceWith(page.getElementById(id));
  document.title = page.title;
  announcer.textContent = document.querySelector("[data-announce]")?.textContent ?? "";
  const answered = typing && document.querySelector("[data-answered]")?.dataset.answered;
  uncounted = answered ? { ...Object.fromEntries(url.searchParams), q: answered } : null;
  settledTimer = setTimeout(countSearch, SETTLED_MS);
  showEnding();
  return true;
}

function showOffline() {
  const notice = Object.assign(document.createElement("p"), { className: "content state" });
  notice.textContent = announcer.textContent = "The search server did not answer. Press Enter to try again.";
  document.getElementById("main").replaceChildren(notice);
}

// A run of keystrokes, and the Enter that ends it, make one entry in the history.
async function go(url, { typing = false, fromBox = false } = {}) {
  if (!(await show(url, typing))) return false;
  const continues = (fromBox && wasTyping) || url.href === location.href;
  if (document.querySelector("[data-completed]")) url.searchParams.set("typing", "on");
  history[continues ? "replaceState" : "pushState"](null, "", url);
  shownSearch = url.search;
  wasTyping = typing;
  scrollTo(0, 0);
  return true;
}

function countSearch() {
  if (uncounted) {
    const query = new URLSearchParams({ ...uncounted, limit: 1, snippets: "off" });
    fetch(new URL(`api/search?${query}`, form.action), { keepalive: true }).catch(() => {});
  }
  uncounted = null;
}

function showEnding() {
  const typed = box.value;
  const suggestion = document.querySelector("#suggestions a")?.textContent ?? "";
  const fits = box.scrollWidth <= box.clientWidth && box.matches(":dir(ltr)");
  const extendsTyped = typed && suggestion.toLowerCase().startsWith(typed.toLowerCase());
  ghost.textContent = typed;
  ghost.dataset.ending = fits && extendsTyped ? suggestion.slice(typed.length) : "";
}

function onInput(event) {
  showEnding();
  clearTimeout(typingTimer);
  clearTimeout(settledTimer);
  if (event?.isComposing) return;
  typingTimer = setTimeout(() => go(formUrl(), { typing: true, fromBox: true }), TYPING_PAUSE_MS);
}

function moveFocus(step) {
  const stops = [box, ...document.querySelectorAll(".target, [rel=next]")];
  const here = document.activeElement.closest(".hit")?.querySelector(".target") ?? document.activeElement;
  const next = stops[Math.max(stops.indexOf(here), 0) + step];
  if (!next) return false;
  next.focus({ preventScroll: true, focusVisible: true });
  if (next === box) scrollTo(0, 0);
  else (next.closest(".hit") ?? next).scrollIntoView({ block: "nearest" });
  return true;
}

function focusEndOfBox() {
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

function setText(text) {
  box.value = text;
  onInput();
}

function acceptEnding() {
  const wanted = document.activeElement === box && ghost.dataset.ending && box.selectionStart === box.value.length;
  if (wanted) setText(box.value + ghost.dataset.ending);
  return wanted;
}

function backOut() {
  if (document.activeElement === box) setText("");
  else focusEndOfBox();
  return true;
}

// Each returns whether it used the key up.
const KEYS = { ArrowDown: () => moveFocus(1), ArrowUp: () => moveFocus(-1), ArrowRight: acceptEnding, Escape: backOut };

function onKey(event) {
  if (event.defaultPrevented || event.isComposing || isModified(event)) return;
  if (KEYS[event.key]?.()) event.preventDefault();
  else if (event.target !== box && /^(\S|Backspace)$/u.test(event.key)) focusEndOfBox();
}

// Not every browser honours `ping`, so send it ourselves.
function reportClick(link) {
  countSearch();
  if (!link.ping) return;
  navigator.sendBeacon(new URL(link.ping, form.action));
  link.removeAttribute("ping");
}

async function followInPlace(link) {
  const url = new URL(link.href);
  box.value = url.searchParams.get("q") ?? "";
  const paging = link.closest(".paging");
  const { textContent: label } = link.closest(".facets") ? link.firstElementChild : {};
  if (!(await go(url))) return;
  const sameFilter = [...document.querySelectorAll(".facets bdi")].find((name) => name.textContent === label);
  const successor = paging ? document.querySelector(".target") : sameFilter?.parentElement;
  (successor ?? (box.value ? document.getElementById("main") : box)).focus({ preventScroll: true });
}

function onClick(event) {
  const link = event.target.closest("a");
  if (!link || event.button > 1) return;
  const isState = link.origin + link.pathname === form.action && !link.hash;
  if (!isState) {
    if (link.closest(".hit")) reportClick(link);
  } else if (event.button === 0 && !event.shiftKey && !isModified(event)) {
    event.preventDefault();
    followInPlace(link);
  }
}

// The page is live only at its own address, since the server's links are relative to that.
if (location.origin + location.pathname === form.action) {
  box.addEventListener("input", onInput);
  box.addEventListener("compositionend", () => onInput());
  document.addEventListener("click", onClick);
  document.addEventListener("auxclick", onClick);
  document.addEventListener("keydown", onKey);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (matchMedia("(pointer: coarse)").matches) box.blur(); // puts the keyboard away
    go(formUrl(), { fromBox: true });
  });
  addEventListener("popstate", () => {
    if (location.search === shownSearch) return;
    const url = new URL(location);
    wasTyping = false;
    box.value = url.searchParams.get("q") ?? "";
    shownSearch = url.search;
    show(url, false);
  });
}
