// The board. Where its points are too close to tap, a first tap enlarges the part around it.

/** In pixels: points closer than this are enlarged, and figures are at least this high. */
const LEAST_SPACING = 27, LEAST_TEXT = 10;
const ZOOMED_LINES = 9;
/** In points: where the least text is higher than this, a square has room for one figure only. */
const CROWDED = 0.32;
/** In points: the room for coordinates, and at the other two sides. */
const WIDE_MARGIN = 1.15, NARROW_MARGIN = 0.6;

function shade(lean) {
  const far = lean > 0 ? [90, 169, 240] : [240, 138, 75];
  return `rgb(${[236, 233, 224].map((level, i) => Math.round(level + Math.abs(lean) * (far[i] - level)))})`;
}

const spacingOf = (lines) => $("#board").clientWidth / (lines - 1 + WIDE_MARGIN + NARROW_MARGIN);
const needsZoom = ({ size }) => size > ZOOMED_LINES && spacingOf(size) < LEAST_SPACING;

/** The lines on view: all, or those around the point `zoom`. */
function frameOf({ size }, zoom) {
  const lines = zoom === null ? size : ZOOMED_LINES;
  const first = (middle) => Math.max(0, Math.min(size - lines, middle - (lines >> 1)));
  const left = first(zoom % size), bottom = first(Math.floor(zoom / size));
  const at = (point) => ({ cx: (point % size) - left, cy: bottom + lines - 1 - Math.floor(point / size) });
  const shows = (point) => point >= 0 && Object.values(at(point)).every((index) => index >= 0 && index < lines);
  return { lines, left, bottom, at, shows, leastText: LEAST_TEXT / spacingOf(lines) };
}

function drawGrid(svg, { size, names }, { lines, left, bottom, at, shows, leastText }) {
  const far = lines - 1, font = { class: "coordinate", "font-size": Math.max(0.28, leastText) };
  // Lines run on past a side of the frame that is not the board's edge.
  const overhang = (isEdge) => (isEdge ? 0 : 0.5);
  const across = [-overhang(left === 0), far + overhang(left + lines === size)];
  const down = [-overhang(bottom + lines === size), far + overhang(bottom === 0)];
  for (let i = 0; i < lines; i++) {
    add(svg, "path", { class: "grid", d: `M${across[0]} ${i}H${across[1]}M${i} ${down[0]}V${down[1]}` });
    add(svg, "text", { ...font, x: i, y: far + 0.8 }, names[left + i][0]);
    add(svg, "text", { ...font, x: -0.8, y: far - i }, bottom + i + 1);
  }
  const inset = size >= 13 ? 3 : 2, stars = size < 7 ? [] : [inset, size - 1 - inset];
  if (size > 13 && size % 2) stars.push((size - 1) / 2);
  for (const point of stars.flatMap((row) => stars.map((column) => row * size + column)).filter(shows)) {
    add(svg, "circle", { class: "star", ...at(point), r: 0.08 });
  }
}

const square = ({ cx, cy }, half) => ({ x: cx - half, y: cy - half, width: 2 * half, height: 2 * half, rx: half / 3 });

function drawCandidate(svg, row, move, isSelected, { at, leastText }) {
  const mirror = move !== row.move, { cx, cy } = at(move);
  const group = add(svg, "g", { class: classes({ candidate: true, mirror, played: row.played, selected: isSelected && !mirror }) });
  const small = mirror || !(row.label || row.others || row.played), crowded = leastText > CROWDED;
  // Squares, so that no candidate is taken for a stone.
  add(group, "rect", { ...square({ cx, cy }, small ? 0.15 : crowded ? 0.47 : 0.43), fill: shade(row.lean) });
  if (small) return;
  const write = (attributes, text, font) => {
    const squeezed = font * text.length > 1.3 ? { textLength: 0.8, lengthAdjust: "spacingAndGlyphs" } : {};
    add(group, "text", { ...attributes, ...squeezed, x: cx, "font-size": font }, text);
  };
  const detail = crowded ? "" : row.detail, font = Math.max(detail ? 0.34 : 0.38, 1.05 * leastText);
  if (row.label) write({ class: "label", y: cy - (detail ? 0.14 : 0) }, row.label, font);
  else if (row.others) write({ y: cy }, `${row.others}×`, Math.max(0.26, leastText));
  if (detail) write({ y: cy + 0.2 }, detail, Math.max(0.23, leastText));
}

/** `next` is the move that a loaded game plays here, or a pass. */
function drawBoard(rules, { position, line, answer, selected, zoom }, next) {
  const svg = emptied("#board"), frame = frameOf(rules, zoom), { at, shows } = frame;
  const side = frame.lines - 1 + WIDE_MARGIN + NARROW_MARGIN, last = line.at(-1) ?? PASS;
  const points = [...position.points.keys()].filter(shows);
  svg.setAttribute("viewBox", `${-WIDE_MARGIN} ${-NARROW_MARGIN} ${side} ${side}`);
  drawGrid(svg, rules, frame);
  for (const point of points.filter((each) => position.points[each] !== EMPTY)) {
    add(svg, "circle", { class: `stone${position.points[point]}`, ...at(point), r: 0.47 });
  }
  if (shows(last)) add(svg, "circle", { class: "last", ...at(last), r: 0.22 });
  for (const row of [...answer.rows].reverse()) {
    for (const move of row.moves.filter(shows)) drawCandidate(svg, row, move, row === selected, frame);
  }
  if (shows(next)) add(svg, "circle", { class: "next", ...at(next), r: 0.56 });
  for (const point of points) {
    add(svg, "rect", { class: "point", ...square(at(point), 0.5), "data-move": rules.name(point) });
  }
  $("#zoom-out").hidden = zoom === null;
  $("#board-key").textContent = boardKey(rules, answer, zoom, frame, shows(next));
}

function boardKey(rules, { basis, rows }, zoom, { leastText }, hasNext) {
  const parts = [];
  if (basis) {
    const hasDetail = leastText <= CROWDED && rows.some((row) => row.detail), [label, detail] = basis.captions;
    parts.push(`Squares show ${label} in percent${hasDetail ? `, and below it ${detail}` : ""}.`);
  }
  if (rows.some((row) => row.others && !row.label)) parts.push("A count with × is of other players' games.");
  if (rows.some((row) => row.played)) parts.push("Green border: the book's move.");
  if (hasNext) parts.push("Dashed ring: the game's next move.");
  if (needsZoom(rules) && zoom === null) parts.push("Tap to enlarge, then tap a point.");
  return parts.join(" ");
}
