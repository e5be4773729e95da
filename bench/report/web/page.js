"use strict";

// Tables sort by a column: upward, then downward, then as they were.

const alphabet = new Intl.Collator("en", { numeric: true });
const NUMBER = 0, TEXT = 1, BLANK = 2;

function sortKey(cell) {
  const text = cell.textContent.trim();
  if (text === "" || text === "n/a") return { kind: BLANK };
  // A parameter's value is text, though it may spell a number.
  const number = Number(cell.dataset.sort ?? text.replace(/,(?=\d{3})/g, ""));
  return Number.isNaN(number) ? { kind: TEXT, text } : { kind: NUMBER, number };
}

function sorted(rows, column, sign) {
  const within = (a, b) =>
    a.kind === NUMBER ? a.number - b.number : a.kind === TEXT ? alphabet.compare(a.text, b.text) : 0;
  return rows
    .map((row) => ({ row, ...sortKey(row.cells[column]) }))
    .sort((a, b) => a.kind - b.kind || sign * within(a, b))
    .map(({ row }) => row);
}

function makeSortable(table) {
  const body = table.tBodies[0], rows = [...body.rows], titles = [...table.tHead.rows[0].cells];
  if (rows.length < 2) return;
  titles.forEach((title, column) => {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => {
      const was = title.getAttribute("aria-sort");
      const order = was === null ? "ascending" : was === "ascending" ? "descending" : null;
      titles.forEach((other) => other.removeAttribute("aria-sort"));
      if (order) title.setAttribute("aria-sort", order);
      body.replaceChildren(); // at once, which is far quicker than moving each row out
      for (const row of order ? sorted(rows, column, was ? -1 : 1) : rows) body.append(row);
    });
  });
}

// A chart names the mark nearest to the pointer, or the one that has the keyboard.

const REACH_PX = 24; // about a fingertip
const STEPS = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };
const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
let named = null;

function name(mark) {
  named?.classList.remove("named");
  named = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("named");
  const [first, ...rest] = mark.title.split("\n");
  const label = Object.assign(document.createElement("strong"), { textContent: first });
  tip.replaceChildren(label, rest.join("\n"));
  const box = mark.getBoundingClientRect(), { offsetWidth: width, offsetHeight: height } = tip;
  const room = document.documentElement.clientWidth - width - 8;
  const above = box.top - height - 8;
  tip.style.left = `${scrollX + Math.max(8, Math.min(box.left + (box.width - width) / 2, room))}px`;
  tip.style.top = `${scrollY + (above > 0 ? above : box.bottom + 8)}px`;
}

function makePointable(strip) {
  const marks = [...strip.querySelectorAll("span")];
  const places = marks.map(({ style }) => [parseFloat(style.left) / 100, parseFloat(style.top) / 100]);
  function nearest(event) {
    const box = strip.getBoundingClientRect();
    const x = event.clientX - box.left, y = event.clientY - box.top;
    let found = null, least = REACH_PX;
    places.forEach(([across, down], index) => {
      const distance = Math.hypot(across * box.width - x, down * box.height - y);
      if (distance < least) [found, least] = [marks[index], distance];
    });
    return found;
  }
  for (const mark of marks) {
    mark.tabIndex = "stop" in mark.dataset ? 0 : -1;
    mark.setAttribute("role", "img");
  }
  strip.addEventListener("pointermove", (event) => name(nearest(event)));
  strip.addEventListener("pointerdown", (event) => name(nearest(event)));
  // A finger leaves as it lifts, and then the name should stay.
  strip.addEventListener("pointerleave", (event) => event.pointerType === "touch" || name(null));
  strip.addEventListener("focusin", (event) => name(event.target));
  strip.addEventListener("focusout", (event) => event.target === named && name(null));
  strip.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    event.target[STEPS[event.key]]?.focus();
  });
}

// Hints, for what cannot be seen. A phone shows no scroll bar.

function hintAbove(element, textContent) {
  const hint = Object.assign(document.createElement("p"), { className: "hint", textContent });
  element.before(hint);
  return hint;
}

function hintAtScrolling(box) {
  const hint = Object.assign(hintAbove(box, "Scroll sideways for the rest →"), { hidden: true });
  const update = () => (hint.hidden = box.scrollWidth <= box.clientWidth + 1);
  new ResizeObserver(() => requestAnimationFrame(update)).observe(box);
}

document.body.append(tip);
for (const figure of document.querySelectorAll("figure")) {
  if (figure.querySelector("span")) hintAbove(figure, "For the name of a mark, point at it, tap it, or use Tab and the arrow keys.");
}
document.querySelectorAll("figure, .fb-table").forEach(hintAtScrolling);
document.querySelectorAll("table").forEach(makeSortable);
document.querySelectorAll(".fb-strip").forEach(makePointable);
addEventListener("pointerdown", () => name(null), { capture: true });
addEventListener("keydown", (event) => event.key === "Escape" && name(null));
addEventListener("resize", () => name(null));
