// The table of moves. Figures that do not fit go on a line below their move.

const FIRST_ROWS = 10;
/** `sorting` is null for the book's own order. */
const tableOptions = { sorting: null, allRows: false };

/** A cell's first number. Large counts are written as "12k" or "1.5M". */
const figureIn = (cell) => parseFloat(cell.replaceAll(",", "").replace("k", "e3").replace("M", "e6"));

function sortedRows({ rows, columns }) {
  const { sorting } = tableOptions;
  const index = columns.findIndex((column) => column.heading === sorting?.heading);
  if (index < 0) return rows;
  const figure = (row) => figureIn(row.cells[index]), sign = sorting.descending ? -1 : 1;
  const lacking = rows.filter((row) => Number.isNaN(figure(row)));
  return [...rows.filter((row) => !lacking.includes(row)).sort((a, b) => sign * (figure(a) - figure(b))), ...lacking];
}

/** Descending, then ascending, then the book's order again. */
function sortBy(heading) {
  const { sorting } = tableOptions;
  if (sorting?.heading !== heading) tableOptions.sorting = { heading, descending: true };
  else tableOptions.sorting = sorting.descending ? { heading, descending: false } : null;
}

/** From 0 to 100%: the interval as a band, the value as a dot, and best play as a triangle. */
function drawRange(cell, { value, bestPlay, low, high }, hasBestPlay) {
  const range = add(cell, "span", { class: "range", "aria-hidden": true }), at = (chance) => `${100 * clamped(chance)}%`;
  add(range, "i", { class: "band", style: `left: ${at(low)}; width: ${at(high - low)}` });
  if (hasBestPlay) add(range, "i", { class: "best-play", style: `left: ${at(bestPlay)}` });
  add(range, "i", { class: "dot", style: `left: ${at(value)}` });
}

function addCells(tr, row, columns, width) {
  row.cells.slice(0, width).forEach((text, index) => {
    const { heading } = columns[index], cell = add(tr, "td", { "data-column": heading }, text);
    if (text && heading === "Interval") drawRange(cell, row, columns.some((column) => column.heading === "Best play"));
  });
}

/** The first `width` columns get cells. */
function fillTable(rules, { line, answer: { columns, think, findings } }, rows, width) {
  const head = emptied("#moves thead tr"), body = emptied("#moves tbody"), foot = emptied("#moves tfoot");
  const { sorting } = tableOptions;
  add(head, "th", {}, "Move");
  for (const { heading, meaning } of columns.slice(0, width)) {
    const order = sorting?.heading !== heading ? "none" : sorting.descending ? "descending" : "ascending";
    add(add(head, "th", { "aria-sort": order, "data-column": heading }), "button", { title: meaning, "data-focus": `column ${heading}` }, heading);
  }
  for (const row of rows) {
    const attributes = { "data-move": rules.name(row.move) };
    const tr = add(body, "tr", { ...attributes, class: classes({ played: row.played }) }), first = add(tr, "td");
    const link = add(first, "a", { href: addressOf(rules, [...line, row.move]) });
    add(link, "span", { class: "swatch" }).style.background = shade(row.lean);
    link.append(rules.name(row.move));
    for (const mark of row.marks) add(first, "span", { class: "mark" }, mark);
    for (const { kind } of findings.filter(({ move }) => row.moves.includes(move))) add(first, "span", { class: "mark found" }, kind);
    addCells(tr, row, columns, width);
    const more = row.cells.flatMap((cell, index) => (cell && index >= width ? [[columns[index].heading, cell]] : []));
    if (row.mainLine.length > 1) more.push(["Main line", row.mainLine.map((move) => rules.name(move)).join(" ")]);
    if (!more.length) continue;
    const rest = add(add(body, "tr", { ...attributes, class: "rest" }), "td", { colspan: width + 1 });
    for (const [heading, cell] of more) add(add(rest, "span", {}, `${heading} `), "b", {}, cell);
  }
  if (!think) return;
  const tr = add(foot, "tr");
  add(tr, "td", { title: "Letting the engine think. A book move must score better." }, "think");
  addCells(tr, think, columns, width);
}

/** The rows stay as they are, so that a click or the focus on one is not lost. */
function markSelected(rules, { selected }) {
  for (const tr of $("#moves tbody").rows) tr.classList.toggle("selected", tr.dataset.move === rules.name(selected.move));
}

function drawTable(rules, view) {
  const table = $("#moves"), { columns } = view.answer, rows = sortedRows(view.answer);
  const isCut = rows.length > FIRST_ROWS + 2 && !tableOptions.allRows && rows.indexOf(view.selected) < FIRST_ROWS;
  const shown = isCut ? rows.slice(0, FIRST_ROWS) : rows;
  table.hidden = !rows.length;
  let width = columns.length;
  fillTable(rules, view, shown, width);
  while (width > 1 && table.offsetWidth > table.parentElement.clientWidth) fillTable(rules, view, shown, --width);
  markSelected(rules, view);
  $("#more-rows").hidden = !isCut;
  $("#more-rows").textContent = `Show ${rows.length - FIRST_ROWS} more moves`;
  const key = emptied("#column-key");
  for (const { heading, meaning } of columns) {
    add(key, "dt", {}, heading);
    add(key, "dd", {}, meaning);
  }
}
