"use strict";
// Each stored position has its own orientation. `turn` maps its points to those on screen.
const book = JSON.parse(document.getElementById("data").textContent);
const { size, names, symmetries } = book;
const PASS = -1, EMPTY = 2;
const COLOURS = ["Black", "White"];
const SERIES = ["#2f81d6", "#e0762f", "#2a9d6f", "#b062c9"];
const COLUMNS = [
  ["Move", (row) => nameOf(row.move)],
  ["Games", (row) => row.games],
  ["Win rate", (row) => (row.rate ? row.rate[0] : -1)],
  ["95%", (row) => (row.rate ? row.rate[1] : -1)],
  ["Prior", (row) => row.prior],
  ["Score", (row) => row.score],
];
const $ = (selector) => document.querySelector(selector);
const nameOf = (move) => names.at(move);
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const linkTo = (line) => `#${line.map(nameOf).join("-") || "start"}`;
const moverAt = (ply) => (book.first + ply) % 2;
let view, selected, sorting = { column: 1, descending: true };

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function neighbours(point) {
  const column = point % size;
  return [column > 0 ? point - 1 : -1, column < size - 1 ? point + 1 : -1, point - size, point + size]
    .filter((other) => other >= 0 && other < size * size);
}

function liftIfDead(board, start) {
  const chain = new Set([start]);
  for (const stone of chain) {
    for (const point of neighbours(stone)) {
      if (board[point] === EMPTY) return;
      if (board[point] === board[start]) chain.add(point);
    }
  }
  for (const stone of chain) board[stone] = EMPTY;
}

function boardAfter(line) {
  const board = Array(size * size).fill(EMPTY);
  for (const stone of book.stones) board[stone] = 0;
  line.forEach((move, ply) => {
    if (move === PASS) return;
    board[move] = moverAt(ply);
    for (const point of neighbours(move)) if (board[point] === 1 - moverAt(ply)) liftIfDead(board, point);
    liftIfDead(board, move);
  });
  return board;
}

const compose = (outer, inner) => inner.map((point) => outer.at(point));

function rowsOf(position, turn) {
  return position.moves.map(([stored, child, childTurn, games, rate, prior, score, marks], index) => {
    const ways = new Map();
    for (const symmetry of position.symmetries) {
      const way = compose(turn, symmetries[symmetry]);
      if (!ways.has(way.at(stored))) ways.set(way.at(stored), way);
    }
    return { move: turn.at(stored), ways, child, childTurn, games, rate, prior, score, marks, index };
  });
}

function locate() {
  const words = location.hash.slice(1).toUpperCase().replaceAll("%20", "-").split(/[^A-Z0-9]+/);
  const typed = words.map((word) => (word === "PASS" ? PASS : names.includes(word) ? names.indexOf(word) : null));
  const line = location.hash ? typed.filter((move) => move !== null) : book.start;
  let position = book.positions[0], turn = symmetries[0], last = null;
  for (const move of line) {
    last = position && rowsOf(position, turn).find((row) => row.ways.has(move));
    position = last && last.child !== null ? book.positions[last.child] : null;
    if (position) turn = compose(last.ways.get(move), symmetries[last.childTurn]);
  }
  return { line, position, last, board: boardAfter(line), rows: position ? rowsOf(position, turn) : [] };
}

function shade(row) {
  const proven = row.marks.includes("proven win") ? 1 : row.marks.includes("proven loss") ? 0 : null;
  if (proven === null && !row.rate) return "#d9d6cc";
  // A few games give only a faint colour.
  const lean = proven === null ? (row.rate[0] - 0.5) * 5 * (row.games / (row.games + 6)) : 2 * proven - 1;
  const far = lean > 0 ? [90, 169, 240] : [240, 138, 75], share = Math.min(1, Math.abs(lean));
  return `rgb(${[236, 233, 224].map((level, i) => Math.round(level + share * (far[i] - level)))})`;
}

function drawBoard() {
  const svg = $("#board"), far = size - 1;
  const at = (point) => ({ cx: point % size, cy: far - Math.floor(point / size) });
  svg.replaceChildren();
  svg.setAttribute("viewBox", `-1 -0.7 ${size + 0.7} ${size + 0.7}`);
  add(svg, "rect", { class: "wood", x: -1, y: -0.7, width: size + 0.7, height: size + 0.7, rx: 0.15 });
  for (let i = 0; i < size; i++) {
    add(svg, "path", { class: "grid", d: `M0 ${i}H${far}M${i} 0V${far}` });
    add(svg, "text", { class: "coordinate", x: i, y: far + 0.72 }, names[i][0]);
    add(svg, "text", { class: "coordinate", x: -0.72, y: far - i }, i + 1);
  }
  const inset = size >= 13 ? 3 : 2, stars = size < 7 ? [] : [inset, far - inset];
  if (size > 13 && size % 2) stars.push(far / 2);
  for (const cx of stars) for (const cy of stars) add(svg, "circle", { class: "star", cx, cy, r: 0.07 });
  view.board.forEach((colour, point) => {
    if (colour !== EMPTY) add(svg, "circle", { class: `stone${colour}`, ...at(point), r: 0.47 });
  });
  const last = view.line.at(-1) ?? PASS;
  if (last !== PASS) add(svg, "circle", { class: "last", ...at(last), r: 0.22 });
  for (const row of view.rows.filter((each) => each.move !== PASS)) {
    for (const move of row.ways.keys()) {
      const mirror = move !== row.move, picked = row.marks.includes("book move"), { cx, cy } = at(move);
      const classes = ["candidate", mirror && "mirror", picked && "picked", row === selected && "selected"];
      const link = add(svg, "a", {
        class: classes.filter(Boolean).join(" "), href: linkTo([...view.line, move]),
        "data-move": nameOf(move), tabindex: -1,
      });
      add(link, "title", {}, [nameOf(move), `${row.games} games`, ...row.marks].join(", "));
      // Squares, so that no candidate is taken for a stone.
      const square = (half) => ({ x: cx - half, y: cy - half, width: 2 * half, height: 2 * half, rx: half / 3 });
      const half = mirror || !(row.games || row.marks.length) ? 0.13 : 0.41;
      add(link, "rect", { ...square(0.5), fill: "transparent" });
      add(link, "rect", { class: "face", ...square(half), fill: shade(row) });
      if (mirror) continue;
      const sign = { "proven win": "win", "proven loss": "loss", banned: "✕" };
      const label = row.marks.map((mark) => sign[mark]).find(Boolean) ?? (row.rate && (100 * row.rate[0]).toFixed(0));
      if (label) add(link, "text", { x: cx, y: cy - (row.games ? 0.1 : 0) }, label);
      if (row.games) add(link, "text", { class: "count", x: cx, y: cy + 0.2 }, row.games);
    }
  }
}

function sortedRows() {
  const key = COLUMNS[sorting.column][1], sign = sorting.descending ? -1 : 1;
  return [...view.rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
}

function drawTable() {
  const body = $("#moves tbody");
  body.replaceChildren();
  $("#moves").hidden = !view.rows.length;
  document.querySelectorAll("#moves th").forEach((cell, column) => {
    const order = sorting.descending ? "descending" : "ascending";
    cell.setAttribute("aria-sort", column === sorting.column ? order : "none");
  });
  for (const row of sortedRows()) {
    const tr = add(body, "tr", row === selected ? { class: "selected" } : {}), first = add(tr, "td");
    tr.addEventListener("click", (event) => event.target.closest("a") || go([...view.line, row.move]));
    add(first, "span", { class: "swatch" }).style.background = shade(row);
    add(first, "a", { href: linkTo([...view.line, row.move]) }, nameOf(row.move));
    for (const mark of row.marks) add(first, "span", { class: "mark" }, mark);
    const rates = row.rate ? [percent(row.rate[0], 1), `${(100 * row.rate[1]).toFixed(0)}–${percent(row.rate[2])}`] : ["–", "–"];
    for (const text of [row.games.toLocaleString("en"), ...rates, percent(row.prior), percent(row.score, 1)]) {
      add(tr, "td", {}, text);
    }
  }
}

function drawPlot(mover) {
  const history = view.position?.plot, svg = $("#plot");
  $("#history").hidden = !history;
  if (!history) return;
  $("#history figcaption").textContent = `${mover}'s win rate with the leading moves, as games were added`;
  svg.replaceChildren();
  const total = history.at(-1)[0];
  const x = (games) => 38 + (400 * games) / total, y = (rate) => 165 - 155 * rate;
  for (const rate of [0, 0.25, 0.5, 0.75, 1]) {
    add(svg, "line", { x1: x(0), x2: x(total), y1: y(rate), y2: y(rate) });
    add(svg, "text", { x: 32, y: y(rate) + 4, "text-anchor": "end" }, percent(rate));
  }
  add(svg, "text", { x: x(0), y: 183 }, "0");
  add(svg, "text", { x: x(total), y: 183, "text-anchor": "end" }, `${total.toLocaleString("en")} games here`);
  const final = (row) => history.at(-1)[row.index + 1] ?? null;
  let labelY = 0;
  for (const row of view.rows.filter((each) => final(each) !== null).sort((a, b) => final(b) - final(a))) {
    const known = history.filter((step) => step[row.index + 1] !== null), stroke = SERIES[row.index];
    add(svg, "polyline", { stroke, points: known.map((step) => `${x(step[0])},${y(step[row.index + 1])}`).join(" ") });
    labelY = Math.max(labelY + 12, y(final(row)) + 4);
    add(svg, "text", { x: x(total) + 6, y: labelY }, nameOf(row.move)).style.fill = stroke;
  }
}

function offerSample() {
  const sample = book.samples[view.position?.sample], link = $("#download");
  $("#sample").hidden = !sample;
  if (!sample) return;
  // Turn the game so that it passes through the board on screen.
  const turned = book.positions[0].symmetries.map((i) => compose(symmetries[i], sample.moves));
  const matches = (moves) => String(boardAfter(moves.slice(0, view.line.length))) === String(view.board);
  const letter = (index) => String.fromCharCode(97 + index);
  const point = (move) => (move === PASS ? "" : letter(move % size) + letter(size - 1 - Math.floor(move / size)));
  const nodes = (turned.find(matches) ?? sample.moves).map((move, ply) => `;${"BW"[moverAt(ply)]}[${point(move)}]`);
  link.href = `data:application/x-go-sgf;charset=utf-8,${encodeURIComponent(`(${sample.root}${nodes.join("")})\n`)}`;
  $("#sample span").textContent = sample.about;
}

function verdict() {
  const { position, last, rows } = view, pick = rows.find((row) => row.marks.includes("book move"));
  if (view.line.at(-1) === PASS && view.line.at(-2) === PASS) return "Both players passed: the game is over.";
  if (!position) return last?.games ? "What follows is left out of this page." : "The book has no games here.";
  const proof = position.proof === null ? "" : `Proven: ${COLOURS[position.proof]} wins. `;
  return proof + (pick ? `The book plays ${nameOf(pick.move)}: ${position.reason}.` : `The book ends here: ${position.reason}.`);
}

function show() {
  view = locate();
  selected = view.rows.find((row) => row.marks.includes("book move")) ?? view.rows[0];
  const { line, position } = view, mover = COLOURS[moverAt(line.length)];
  const games = (position ?? view.last)?.games ?? 0;
  $("#line").replaceChildren();
  add($("#line"), "a", { href: linkTo([]) }, "Start");
  line.forEach((move, ply) => add($("#line"), "a", { href: linkTo(line.slice(0, ply + 1)) }, `${ply + 1}. ${nameOf(move)}`));
  $("#turn").textContent = `${mover} to play · ${games.toLocaleString("en")} game${games === 1 ? "" : "s"}`;
  $("#verdict").textContent = verdict();
  const more = position?.more ? ` ${position.more} rarer moves are left out.` : "";
  $("#more").textContent = view.rows.length ? `Rates are ${mover}'s. Score is the search's estimate for the book's engine.${more}` : "";
  $("#start").disabled = $("#back").disabled = !line.length;
  $("#forward").disabled = !selected;
  drawBoard();
  drawTable();
  drawPlot(mover);
  offerSample();
}

function go(line) {
  location.hash = linkTo(line);
  show();
}

function select(step) {
  const rows = sortedRows();
  selected = rows.at((rows.indexOf(selected) + step) % rows.length);
  drawBoard();
  drawTable();
  $("#moves .selected")?.scrollIntoView({ block: "nearest" });
}

const forward = () => selected && go([...view.line, selected.move]);
const back = () => view.line.length && go(view.line.slice(0, -1));
const start = () => go([]);
const KEYS = {
  ArrowRight: forward, Enter: forward, ArrowLeft: back, Backspace: back, Home: start,
  ArrowDown: () => select(1), ArrowUp: () => select(-1),
};

COLUMNS.forEach(([title], column) => {
  add(add($("#moves thead tr"), "th"), "button", {}, title).addEventListener("click", () => {
    sorting = { column, descending: sorting.column === column ? !sorting.descending : column > 0 };
    drawTable();
  });
});
$("#start").addEventListener("click", start);
$("#back").addEventListener("click", back);
$("#forward").addEventListener("click", forward);
addEventListener("hashchange", () => linkTo(view.line) === location.hash || show());
addEventListener("keydown", (event) => {
  const meantForControl = event.key === "Enter" && event.target.closest?.("a, button");
  if (!KEYS[event.key] || meantForControl || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
show();
