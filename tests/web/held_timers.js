// Holds every timer of a second or more until the test calls fireTimers, so that no test depends on speed.
(() => {
  const { setTimeout: startTimeout, setInterval: startInterval, clearTimeout: stopTimer } = window;
  const held = new Map();

  const holding = (start, repeats) => (run, delay, ...rest) => {
    if (!(delay >= 1000)) return start(run, delay, ...rest);
    const id = startTimeout(() => {});
    held.set(id, { delay, repeats, run: () => run(...rest) });
    return id;
  };

  window.setTimeout = holding(startTimeout, false);
  window.setInterval = holding(startInterval, true);
  window.clearTimeout = (id) => (held.delete(id), stopTimer(id));
  window.fireTimers = (milliseconds) => {
    for (const [id, { delay, repeats, run }] of [...held]) {
      if (delay > milliseconds) continue;
      if (!repeats) held.delete(id);
      run();
    }
  };
})();
