// Making elements and words. Text is never parsed as HTML.

const SVG = "http://www.w3.org/2000/svg";
const $ = (selector) => document.querySelector(selector);

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function emptied(selector) {
  const node = $(selector);
  node.replaceChildren();
  return node;
}

/** Unlike `disabled`, this leaves the keyboard's focus on the button. */
const setAvailable = (selector, available) => $(selector).setAttribute("aria-disabled", !available);

/**
 * Redraws, and gives the keyboard's focus back to the new element with the same `data-focus`.
 * If there is none, the first of the `fallbacks` selectors that matches gets it.
 */
function keepingFocus(redraw, fallbacks) {
  const before = document.activeElement;
  redraw();
  if (before === document.body || (before.isConnected && before.offsetParent)) return;
  const twin = [...document.querySelectorAll("[data-focus]")].find((node) => node.dataset.focus === before.dataset.focus);
  [twin, ...fallbacks.map($)].find((node) => node?.offsetParent)?.focus({ preventScroll: true });
}

/** The names whose flags are set, as a class attribute. */
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamped = (chance) => Math.max(0, Math.min(1, chance));
const percent = (chance) => `${(100 * clamped(chance)).toFixed(1)}%`;

/** A fault in what the user gave, or in reaching the book. The page shows its message. */
class Problem extends Error {}
