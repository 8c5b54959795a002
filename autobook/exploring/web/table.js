// The table of moves. Nothing is hidden without a button that says so.

const FIRST_ROWS = 10;
/** `sorting` is null for the book's own order. */
const tableOptions = { sorting: null, allRows: false, allColumns: false };

function sortedRows({ rows, columns }) {
  const { sorting } = tableOptions;
  const index = columns.findIndex((column) => column.heading === sorting?.heading);
  if (index < 0) return rows;
  const figure = (row) => parseFloat(row.cells[index].replaceAll(",", "")), sign = sorting.descending ? -1 : 1;
  const lacking = rows.filter((row) => Number.isNaN(figure(row)));
  return [...rows.filter((row) => !lacking.includes(row)).sort((a, b) => sign * (figure(a) - figure(b))), ...lacking];
}

/** Descending, then ascending, then the book's order again. */
function sortBy(heading) {
  const { sorting } = tableOptions;
  if (sorting?.heading !== heading) tableOptions.sorting = { heading, descending: true };
  else tableOptions.sorting = sorting.descending ? { heading, descending: false } : null;
}

/** The first `width` columns get cells. With `allColumns` the rest go on a line below. */
function fillTable(rules, { line, answer }, rows, width) {
  const head = emptied("#moves thead tr"), body = emptied("#moves tbody");
  const { sorting, allColumns } = tableOptions, style = (index) => classes({ minor: index >= answer.leading });
  add(head, "th", {}, "Move");
  answer.columns.slice(0, width).forEach(({ heading, meaning }, index) => {
    const order = sorting?.heading !== heading ? "none" : sorting.descending ? "descending" : "ascending";
    add(add(head, "th", { class: style(index), "aria-sort": order }), "button", { title: meaning, "data-focus": `column ${heading}` }, heading);
  });
  for (const row of rows) {
    const attributes = { "data-move": rules.name(row.move) };
    const tr = add(body, "tr", attributes), first = add(tr, "td");
    const link = add(first, "a", { href: addressOf(rules, [...line, row.move]) });
    add(link, "span", { class: "swatch" }).style.background = shade(row.lean);
    link.append(rules.name(row.move));
    for (const mark of row.marks) add(first, "span", { class: classes({ mark: true, book: mark === "book move" }) }, mark);
    row.cells.slice(0, width).forEach((cell, index) => add(tr, "td", { class: style(index) }, cell || "–"));
    if (!allColumns || width >= row.cells.length) continue;
    const rest = add(add(body, "tr", { ...attributes, class: "rest" }), "td", { class: "minor", colspan: width + 1 });
    row.cells.forEach((cell, index) => {
      if (cell && index >= width) add(rest, "span", {}, `${answer.columns[index].heading}: ${cell}`);
    });
  }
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
  $("#more-columns").hidden = width === columns.length;
  $("#more-columns").textContent = tableOptions.allColumns ? "Fewer figures" : `Show ${counted(columns.length - width, "more figure")}`;
  const key = emptied("#column-key");
  for (const { heading, meaning } of columns) {
    add(key, "dt", {}, heading);
    add(key, "dd", {}, meaning);
  }
}
