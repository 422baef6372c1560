// Stepping through the matches in a saved page.

import { box, isModified } from "./shortcuts.js";

const marks = [...document.querySelectorAll(".saved mark")];
const stepper = document.getElementById("stepper");
let current = -1;

function choose(position) {
  marks[current]?.classList.remove("current");
  current = (position + marks.length) % marks.length;
  marks[current].classList.add("current");
  marks[current].scrollIntoView({ block: "center" });
  stepper.querySelector("output").textContent = `${current + 1} of ${marks.length}`;
}

if (marks.length) {
  const section = document.getElementById(decodeURIComponent(location.hash.slice(1)))?.closest("section");
  stepper.hidden = false;
  choose(Math.max(marks.indexOf(section?.querySelector("mark")), 0));
  stepper.addEventListener("click", ({ target }) => {
    if (target.dataset.step) choose(current + Number(target.dataset.step));
  });
  document.addEventListener("keydown", (event) => {
    const step = { n: 1, p: -1 }[event.key];
    if (step && event.target !== box && !isModified(event)) choose(current + step);
  });
}
