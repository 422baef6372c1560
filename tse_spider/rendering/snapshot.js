// Writes the page as a person sees it, as HTML without scripts: shadow trees and frames are put in their places.

const LEFT_OUT = new Set(["script", "style", "noscript", "template", "title", "base"]);
const VOID = new Set("area br col embed hr img input link meta source track wbr".split(" "));
const ESCAPES = { "&": "&amp;", "<": "&lt;", '"': "&quot;" };
const ROUTE_LINKS = 'a[href*="#/"], a[href*="#!"]';
const MAX_LENGTH = 1e8; // of the HTML; it would not fit in the memory of the crawler
const MAX_ATTRIBUTE = 10000; // longer ones hold images or the state of an application

const escaped = (text) => text.replace(/[&<"]/g, (character) => ESCAPES[character]);

function childrenOf(node) {
  const assigned = node.localName === "slot" ? node.assignedNodes?.() : undefined;
  return assigned?.length ? assigned : (clock.roots.get(node) ?? node.shadowRoot ?? node).childNodes;
}

// `rewrite` may give the HTML for a node itself.
function serialize(node, rewrite) {
  if (node.nodeType === Node.TEXT_NODE) return escaped(node.data);
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  const tag = node.localName;
  if (tag === "script" && node.type.includes("ld+json")) return node.outerHTML;
  if (LEFT_OUT.has(tag)) return "";
  const rewritten = rewrite(node);
  if (rewritten !== undefined) return rewritten;
  if ((tag === "iframe" || tag === "frame") && node.contentDocument?.body) {
    return `<div>${serializeAll(node.contentDocument.body.childNodes, rewrite)}</div>`;
  }
  const name = tag === "frameset" ? "div" : tag;
  let html = `<${name}`;
  for (const attribute of node.getAttributeNames()) {
    const isFrameLink = attribute === "href" && node.ownerDocument !== document && typeof node.href === "string";
    const value = isFrameLink ? node.href : node.getAttribute(attribute);
    if (value?.length <= MAX_ATTRIBUTE) html += ` ${attribute}="${escaped(value)}"`;
  }
  return VOID.has(tag) ? `${html}>` : `${html}>${serializeAll(childrenOf(node), rewrite)}</${name}>`;
}

function serializeAll(nodes, rewrite) {
  let html = "";
  for (const node of nodes) html += serialize(node, rewrite);
  return html;
}

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.data.trim() && !LEFT_OUT.has(node.parentNode.localName)) nodes.push(node);
  }
  return nodes;
}

const textOf = (node) => node.data.trim();

function lineOf(nodes) {
  const gapBefore = (node, at) => (node.parentNode === nodes[at - 1]?.parentNode ? "" : " ");
  return nodes.map((node, at) => gapBefore(node, at) + node.data).join("").replace(/\s+/g, " ").trim();
}

// Some applications hold all their routes in the page, and hide all but one.
function hiddenViews() {
  const views = new Set();
  for (let node of document.querySelectorAll("h1, h2")) {
    if (node.checkVisibility()) continue;
    while (node && getComputedStyle(node).display !== "none") node = node.parentElement;
    if (node && node !== document.body && node !== document.documentElement) views.add(node);
  }
  return views;
}

// A route may only unfold one entry of the front page, as an operation of an API does. That entry is then the
// route's content, and the line that was visible before is its title.
function unfoldedEntry(frontTexts) {
  const nodes = textNodes(document.body);
  const [before, now] = [new Set(frontTexts), new Set(nodes.map(textOf))];
  const added = nodes.filter((node) => !before.has(textOf(node)));
  if (!added.length || frontTexts.some((text) => !now.has(text))) return undefined;
  const isAllOld = (element) => !added.some((node) => element.contains(node));
  const oldLinks = [...document.querySelectorAll(ROUTE_LINKS)].filter(isAllOld);
  const isOwn = (link) => link.href === location.href;
  for (let line of oldLinks.filter(isOwn)) {
    while (isAllOld(line.parentElement)) line = line.parentElement;
    let entry = line;
    while (!added.every((node) => entry.contains(node))) entry = entry.parentElement;
    if (entry !== document.body && oldLinks.every((link) => isOwn(link) || !entry.contains(link))) {
      return { entry, line, title: lineOf(textNodes(line)) };
    }
  }
  return undefined;
}

// A shell has one title for all its pages, unless its scripts set another.
let shellTitle;
new MutationObserver((_, observer) => {
  shellTitle = document.title;
  if (shellTitle || document.body) observer.disconnect();
}).observe(document, WATCHED);

function titleOf(isShell) {
  const title = document.title;
  if (!isShell || title !== shellTitle) return title;
  const isOwn = (heading) => !heading.closest("nav, aside, body > header, [role=banner]") && heading.checkVisibility();
  const headings = [...document.querySelectorAll("h1")].filter(isOwn).map((each) => each.innerText.trim());
  const heading = headings.find((text) => text && !title.includes(text));
  return [heading, title].filter(Boolean).join(" - ");
}

function snapshot({ isShell, frontTexts }) {
  const body = document.body ?? document.createElement("body");
  const hasRoutes = document.querySelector(ROUTE_LINKS) !== null;
  const hidden = hasRoutes ? hiddenViews() : new Set();
  const unfolded = frontTexts && hasRoutes ? unfoldedEntry(frontTexts) : undefined;
  const rewrite = (node) => {
    if (node === unfolded?.line) return `<h1>${escaped(unfolded.title)}</h1>`;
    if (!hidden.has(node)) return undefined;
    return [...node.querySelectorAll("a[href]")].map((link) => `<a href="${escaped(`${link.href}`)}"></a>`).join("");
  };
  const content = unfolded ? `<body><main>${serializeAll(unfolded.entry.childNodes, rewrite)}` : serialize(body, rewrite);
  const head =
    `<meta charset="utf-8"><title>${escaped(unfolded?.title ?? titleOf(isShell))}</title>` +
    `<base href="${escaped(document.baseURI.split("#")[0])}">${serializeAll(document.head?.children ?? [], rewrite)}`;
  if (content.length > MAX_LENGTH) throw new RangeError();
  const texts = textNodes(body).map(textOf);
  return {
    html: `<!doctype html><html lang="${escaped(document.documentElement.lang)}"><head>${head}</head>${content}`,
    texts: texts.join("\0"),
  };
}

// Shows another route without loading the page again.
function showRoute(url) {
  document.title = shellTitle;
  scrollTo({ top: 0, behavior: "instant" });
  clock.restart();
  return new Promise((resume) => {
    addEventListener("hashchange", () => resume(), { once: true });
    realTimeout(resume, 1000);
    location.replace(url);
  });
}

// Replies are JSON text, which crosses to the crawler faster than objects do.
const { stringify } = JSON;
let known;
const remember = (facts) => void (known = facts);
const step = async () => ((await clock.advance()) ? stringify(snapshot(known)) : "");
Object.defineProperty(window, "__tse", { value: { clock, remember, step, showRoute } });
