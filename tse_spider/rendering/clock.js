// Runs in every frame before the page's own scripts, and tells when the page is drawn.
//
// Timers and animation frames run on a virtual clock, which moves only in `advance`. The crawler calls that
// when no request is open. So no time is spent waiting for a timer, a slow pace trips no timeout of the page,
// and a tab costs nothing between two pages.

const HORIZON = 5000; // virtual ms in which a page's timers run
const EMPTY_HORIZON = 15000; // for a page that still shows nothing
const STRIDE = 50; // virtual ms without a look at the network
const BACKGROUND_WAIT = 250; // real ms of quiet, for a page that uses workers, IndexedDB or WebAssembly
const EMPTY_WAIT = 1500; // real ms, for a page that still shows nothing
const MAX_SCROLLS = 10;

const realNow = performance.now.bind(performance);
const realTimeout = setTimeout.bind(window);
const post = MessagePort.prototype.postMessage;

function makeClock() {
  const channel = new MessageChannel();
  const clock = { timers: new Map(), lastId: 0, now: 0, activity: 0, watched: new Set(), roots: new WeakMap() };
  let start, scrolls, height, idleSince, hasBackgroundWork;

  const nextTask = () =>
    new Promise((resume) => {
      channel.port1.onmessage = resume;
      post.call(channel.port2, 0);
    });

  // Lets queued tasks run, until three in a row have changed nothing.
  async function drain() {
    for (let quiet = 0, turns = 0; quiet < 3 && turns < 500; turns++) {
      const before = clock.activity;
      await nextTask();
      quiet = clock.activity === before ? quiet + 1 : 0;
    }
  }

  function nextTimer(limit) {
    let first;
    for (const timer of clock.timers.values()) {
      if (timer.due <= limit && !(first?.due <= timer.due)) first = timer;
    }
    return first;
  }

  async function runTimers(limit) {
    for (let timer; (timer = nextTimer(limit)); await nextTask()) {
      clock.now = Math.max(clock.now, timer.due);
      if (timer.repeats) timer.due = clock.now + timer.delay;
      else clock.timers.delete(timer.id);
      try {
        timer.run();
      } catch {}
    }
  }

  // Tells observers that their elements are in view. A marker at the end of a list hears it again if it moved.
  function reveal() {
    let hasRevealed = false;
    for (const watch of [...clock.watched]) {
      if (!watch.target.isConnected || (watch.top !== undefined && watch.target.textContent.length > 40)) continue;
      const box = watch.target.getBoundingClientRect();
      if (box.top + scrollY <= watch.top) continue;
      watch.top = box.top + scrollY;
      hasRevealed = true;
      try {
        watch.notify(box);
      } catch {}
    }
    return hasRevealed;
  }

  function scrollDown() {
    const bottom = document.documentElement.scrollHeight;
    if (!clock.hearsScrolling || bottom <= Math.max(height, innerHeight)) return false;
    scrollTo({ top: (height = bottom), behavior: "instant" });
    document.dispatchEvent(new Event("scroll", { bubbles: true }));
    return true;
  }

  function isEmpty() {
    const text = document.body?.innerText.trim() ?? "";
    return !clock.hasShadows && (text.length < 20 || (text.length < 200 && /loading|please wait/i.test(text)));
  }

  clock.restart = () => {
    [start, scrolls, height, idleSince] = [clock.now, 0, 0, undefined];
  };
  clock.noteBackgroundWork = () => {
    [hasBackgroundWork, idleSince] = [true, undefined];
  };

  // Does the page's next piece of work. Returns whether there was none.
  clock.advance = async () => {
    const before = clock.activity;
    await drain();
    if (document.readyState !== "complete") return new Promise((resume) => realTimeout(resume, 5, false));
    if (clock.activity !== before && clock.busyRounds++ < 20) return false;
    clock.busyRounds = 0;
    const timer = nextTimer(start + HORIZON) ?? (nextTimer(start + EMPTY_HORIZON) && isEmpty() && nextTimer(Infinity));
    if (timer) {
      await runTimers(Math.max(timer.due, clock.now) + STRIDE);
    } else if (scrolls < MAX_SCROLLS && reveal() | scrollDown()) {
      scrolls += 1;
      start = Math.max(start, clock.now - HORIZON + 1000);
    } else {
      const wait = isEmpty() ? EMPTY_WAIT : hasBackgroundWork ? BACKGROUND_WAIT : 0;
      if (realNow() - (idleSince ??= realNow()) >= wait) return true;
      await new Promise((resume) => realTimeout(resume, 25));
    }
    return false;
  };
  clock.busyRounds = 0;
  clock.restart();
  return clock;
}

function clockOfPage() {
  try {
    return window === top ? makeClock() : top.__tse.clock;
  } catch {
    return makeClock(); // a frame of another origin, whose timers never run
  }
}

const clock = clockOfPage();
const changes = new MutationObserver(() => clock.activity++);
const WATCHED = { childList: true, characterData: true, subtree: true };
changes.observe(document, WATCHED);

function schedule(callback, delay, parameters, repeats) {
  const id = ++clock.lastId;
  const run = () => (typeof callback === "function" ? callback.apply(window, parameters()) : (0, eval)(callback));
  delay = Math.max(Number(delay) || 0, repeats ? 10 : 1);
  clock.timers.set(id, { id, run, delay, repeats, due: clock.now + delay });
  return id;
}

const realDate = Date.now;
Date.now = () => realDate() + clock.now;
performance.now = () => realNow() + clock.now;
window.setTimeout = (callback, delay, ...rest) => schedule(callback, delay, () => rest, false);
window.setInterval = (callback, delay, ...rest) => schedule(callback, delay, () => rest, true);
window.requestAnimationFrame = (callback) => schedule(callback, 16, () => [performance.now()], false);
window.requestIdleCallback = (callback) => schedule(callback, 1, () => [{ timeRemaining: () => 50 }], false);
for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
  window[name] = (id) => void clock.timers.delete(Number(id));
}

// The real observers need painted frames, and would report only what is on the screen.
const observerOf = (entryFor) =>
  class {
    #callback;
    #watches = new Map();
    thresholds = [0];
    constructor(callback) {
      this.#callback = callback;
    }
    observe(target) {
      const watch = { target, notify: (box) => this.#callback([{ target, ...entryFor(box) }], this) };
      this.unobserve(target);
      this.#watches.set(target, watch);
      clock.watched.add(watch);
    }
    unobserve(target) {
      clock.watched.delete(this.#watches.get(target));
      this.#watches.delete(target);
    }
    disconnect() {
      [...this.#watches.keys()].forEach((target) => this.unobserve(target));
    }
    takeRecords() {
      return [];
    }
  };

window.IntersectionObserver = observerOf((box) => {
  return { isIntersecting: true, intersectionRatio: 1, boundingClientRect: box, intersectionRect: box, rootBounds: box };
});
window.ResizeObserver = observerOf((box) => {
  const sizes = [{ inlineSize: box.width, blockSize: box.height }];
  return { contentRect: box, borderBoxSize: sizes, contentBoxSize: sizes };
});

function afterEachCall(owner, name, note) {
  owner[name] = new Proxy(owner[name], {
    apply(method, self, parameters) {
      const result = Reflect.apply(method, self, parameters);
      note(self, parameters, result);
      return result;
    },
  });
}

afterEachCall(MessagePort.prototype, "postMessage", () => clock.activity++); // how React continues its work
afterEachCall(Worker.prototype, "postMessage", clock.noteBackgroundWork);
afterEachCall(IDBFactory.prototype, "open", clock.noteBackgroundWork);
afterEachCall(WebAssembly, "instantiate", clock.noteBackgroundWork);
afterEachCall(WebAssembly, "instantiateStreaming", clock.noteBackgroundWork);
afterEachCall(window, "addEventListener", (_, [type]) => (clock.hearsScrolling ||= type === "scroll"));
afterEachCall(document, "addEventListener", (_, [type]) => (clock.hearsScrolling ||= type === "scroll"));
afterEachCall(Element.prototype, "attachShadow", (host, _, root) => {
  clock.roots.set(host, root); // a closed root cannot be reached from its host
  clock.hasShadows = true;
  changes.observe(root, WATCHED);
});

// What an earlier page of the site stored must not change this one. The crawler deletes cookies and databases
// before it leaves a page, so the page must not hear that it is left.
for (const type of ["beforeunload", "pagehide", "unload", "visibilitychange"]) {
  addEventListener(type, (event) => event.stopImmediatePropagation(), true);
}
if (window === top) {
  window.name = "";
  try {
    localStorage.clear();
    sessionStorage.clear();
  } catch {}
}
