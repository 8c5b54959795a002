// The board. It never moves or changes its scale, so a point stays under the finger that tapped it.

/** In pixels: a finger can miss points closer than this, and figures are at least this high. */
const LEAST_SPACING = 27, LEAST_TEXT = 10;
/** In points: where the least text is higher than this, a square has room for one figure only. */
const CROWDED = 0.32;
/** In points: the room at the two sides that have no coordinates, and at those that have. */
const NARROW_MARGIN = 0.6;
const wideMargin = ({ size }) => (size > 13 ? 1.45 : 1.15);

function shade(lean) {
  const far = lean > 0 ? [90, 169, 240] : [240, 138, 75];
  return `rgb(${[236, 233, 224].map((level, i) => Math.round(level + Math.abs(lean) * (far[i] - level)))})`;
}

const sideOf = (rules) => rules.size - 1 + wideMargin(rules) + NARROW_MARGIN;
const spacingOf = (rules) => $("#board").clientWidth / sideOf(rules);
const isHardToTap = (rules) => spacingOf(rules) < LEAST_SPACING;

function frameOf(rules) {
  const { size } = rules;
  const at = (point) => ({ cx: point % size, cy: size - 1 - Math.floor(point / size) });
  return { at, leastText: LEAST_TEXT / spacingOf(rules) };
}

function drawGrid(svg, { size, names }, { at, leastText }) {
  const far = size - 1, font = { class: "coordinate", "font-size": Math.max(0.28, leastText) };
  for (let i = 0; i < size; i++) {
    add(svg, "path", { class: "grid", d: `M0 ${i}H${far}M${i} 0V${far}` });
    add(svg, "text", { ...font, x: i, y: far + 0.8 }, names[i][0]);
    add(svg, "text", { ...font, x: -0.8, y: far - i }, i + 1);
  }
  const inset = size >= 13 ? 3 : 2, stars = size < 7 ? [] : [inset, far - inset];
  if (size > 13 && size % 2) stars.push(far / 2);
  for (const point of stars.flatMap((row) => stars.map((column) => row * size + column))) {
    add(svg, "circle", { class: "star", ...at(point), r: 0.08 });
  }
}

/** Its lines reach the edges, where the finger does not hide them. */
function drawAim(svg, { size }, { cx, cy }, colour) {
  add(svg, "path", { class: "aim", d: `M-.4 ${cy}H${size - 0.6}M${cx} -.4V${size - 0.6}` });
  add(svg, "circle", { class: `aim ghost${colour}`, cx, cy, r: 0.47 });
}

const square = ({ cx, cy }, half) => ({ x: cx - half, y: cy - half, width: 2 * half, height: 2 * half, rx: half / 3 });

function drawCandidate(svg, row, move, isSelected, { at, leastText }) {
  const mirror = move !== row.move, { cx, cy } = at(move);
  const group = add(svg, "g", { class: classes({ candidate: true, mirror, played: row.played, selected: isSelected && !mirror }) });
  const small = mirror || !(row.label || row.replies > 1 || row.played), crowded = leastText > CROWDED;
  // Squares, so that no candidate is taken for a stone.
  add(group, "rect", { ...square({ cx, cy }, small ? 0.15 : crowded ? 0.47 : 0.43), fill: shade(row.lean) });
  if (small) return;
  const write = (attributes, text, font) => {
    const squeezed = font * text.length > 1.3 ? { textLength: 0.8, lengthAdjust: "spacingAndGlyphs" } : {};
    add(group, "text", { ...attributes, ...squeezed, x: cx, "font-size": font }, text);
  };
  const detail = crowded || !row.label ? "" : row.detail, font = Math.max(detail ? 0.34 : 0.38, 1.05 * leastText);
  if (row.label) write({ class: "label", y: cy - (detail ? 0.14 : 0) }, row.label, font);
  else if (row.replies) write({ y: cy }, `${row.replies}×`, Math.max(0.26, leastText));
  if (detail) write({ y: cy + 0.2 }, detail, Math.max(0.23, leastText));
}

/** `next` is the move that a loaded game plays here, or a pass. `aim` is a point tapped once, or null. */
function drawBoard(rules, { position, line, answer, selected, aim }, next) {
  const svg = emptied("#board"), frame = frameOf(rules), { at } = frame;
  const side = sideOf(rules), last = line.at(-1) ?? PASS;
  svg.setAttribute("viewBox", `${-wideMargin(rules)} ${-NARROW_MARGIN} ${side} ${side}`);
  svg.setAttribute("class", `to-play${position.toMove}`);
  drawGrid(svg, rules, frame);
  position.points.forEach((colour, point) => {
    if (colour !== EMPTY) add(svg, "circle", { class: `stone${colour}`, ...at(point), r: 0.47 });
  });
  if (last !== PASS) add(svg, "circle", { class: "last", ...at(last), r: 0.22 });
  for (const row of [...answer.rows].reverse()) {
    for (const move of row.moves.filter((each) => each !== PASS)) drawCandidate(svg, row, move, row === selected, frame);
  }
  for (const { move } of answer.findings.filter((each) => each.move !== PASS)) {
    const { cx, cy } = at(move), badge = add(svg, "g", { class: "found" });
    add(badge, "circle", { cx, cy, r: 0.56, class: "ring" });
    add(badge, "circle", { cx: cx + 0.4, cy: cy - 0.4, r: 0.2 });
    add(badge, "text", { x: cx + 0.4, y: cy - 0.4, "font-size": 0.32 }, "!");
  }
  if (next !== PASS) add(svg, "circle", { class: "next", ...at(next), r: 0.56 });
  if (aim !== null) drawAim(svg, rules, at(aim), position.toMove);
  position.points.forEach((colour, point) => {
    if (colour === EMPTY) add(svg, "rect", { class: "point", ...square(at(point), 0.5), "data-move": rules.name(point) });
  });
  $("#board-key").textContent = aim === null
    ? boardKey(answer, frame, next !== PASS)
    : `Tap ${rules.name(aim)} again to play it, or tap another point.`;
}

function boardKey({ columns, rows, findings }, { leastText }, hasNext) {
  const parts = [], has = (name) => columns.some(({ heading }) => heading === name);
  if (has("Value") && rows.some((row) => row.label)) {
    const detail = leastText <= CROWDED && rows.some((row) => row.detail) ? `, and below it the ${has("Lead") ? "lead" : "games"}` : "";
    parts.push(`Squares show the ${has("Score") ? "score" : "value"} in percent${detail}.`);
  }
  if (rows.some((row) => row.replies > 1 && !row.label)) parts.push("A count with × is of replies.");
  if (rows.some((row) => row.played)) parts.push("Green border: the book plays it.");
  if (findings.length) parts.push("Red ring: the audit's finding.");
  if (hasNext) parts.push("Dashed ring: the game's next move.");
  return parts.join(" ");
}
