// The stepper, which moves through the matches in a page's saved text.

import { box, isModified } from "./shortcuts.js";

const marks = [...document.querySelectorAll(".saved mark")];
const stepper = document.getElementById("stepper");
let current = 0;

function select(position) {
  marks[current].classList.remove("current");
  current = (position + marks.length) % marks.length;
  marks[current].classList.add("current");
  marks[current].scrollIntoView({ block: "center" });
  stepper.querySelector("output").textContent = `${current + 1} of ${marks.length}`;
}

const viewTop = () => document.querySelector("header").getBoundingClientRect().bottom;
const topOf = (element) => element.getBoundingClientRect().top;

// If the reader has scrolled away from the current match, go on from the text that is in view.
function step(direction) {
  const top = topOf(marks[current]);
  if (top >= viewTop() && top < innerHeight) select(current + direction);
  else if (direction > 0) select(Math.max(marks.findIndex((mark) => topOf(mark) >= viewTop()), 0));
  else select(marks.findLastIndex((mark) => topOf(mark) < innerHeight));
}

// Returns whether the link leads to a section that has a match.
function selectInSection({ hash }) {
  const mark = /^#part-\d+$/.test(hash) && document.querySelector(`${hash} mark`);
  if (mark) select(marks.indexOf(mark));
  return mark;
}

if (marks.length) {
  stepper.hidden = false;
  const start = () => selectInSection(location) || select(Number(stepper.dataset.start));
  start();
  addEventListener("load", () => requestAnimationFrame(start)); // the browser scrolls to the fragment until then
  document.addEventListener("click", ({ target }) => {
    const link = target.closest(".outline a");
    if (link) setTimeout(selectInSection, 0, link); // after the browser has followed the link
    else if (target.dataset.step) step(Number(target.dataset.step));
  });
  document.addEventListener("keydown", (event) => {
    const direction = { n: 1, p: -1 }[event.key];
    if (direction && event.target !== box && !isModified(event)) step(direction);
  });
}
