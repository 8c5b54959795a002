// What is on view, and what each click, key and address does to it.

const REFRESH_MILLISECONDS = 3000;
let book, rules;
/** The position on view, and a loaded game, which may go on past it. */
let view, game = null;
/** The line last asked for, which `view` catches up with; and a number for each request. */
let wanted = [], requests = 0;

const startsWith = (moves, line) => line.every((move, ply) => moves[ply] === move);
const gameGoesOn = () => Boolean(game) && startsWith(game.moves, wanted) && wanted.length < game.moves.length;

function notify(text) {
  $("#notice").hidden = !text;
  $("#notice").textContent = text;
}

/** Whether the action succeeded. */
async function reporting(action) {
  try {
    await action();
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    notify(error.message);
    document.body.ariaBusy = false;
    return false;
  }
}

function drawMoves() {
  drawBoard(rules, view, gameGoesOn() ? game.moves[wanted.length] : PASS);
  drawTable(rules, view);
}

function draw() {
  // A page that got shorter would scroll, and move the board under the user's finger.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  const { line, position, answer } = view, isInGame = game && startsWith(game.moves, line);
  drawHeadings(book, view);
  drawVerdict(book, view);
  drawLine(rules, isInGame ? game.moves : line, line.length, view.steps);
  drawReview(book, game);
  drawMoves();
  drawCharts("#move-charts", answer.charts, "games with the move");
  drawCharts("#progress", book.about.progress, "games played");
  $("#to-start").disabled = $("#back").disabled = !line.length;
  $("#forward").disabled = !view.selected && !gameGoesOn();
  $("#play-pass").disabled = position.passes > 1;
}

/** Shows as much of the line as is legal. `record` says how the browser's history notes it. */
async function show(moves, { fault = "", record = "pushState" } = {}) {
  const request = ++requests, replayed = rules.replay(moves), { path } = replayed;
  const line = (wanted = moves.slice(0, path.length - 1)), position = path.at(-1);
  const address = addressOf(rules, line);
  if (record && address !== location.hash) history[record](null, "", address);
  document.body.ariaBusy = true;
  const answer = await book.lookUp(line, position);
  const steps = game && startsWith(game.moves, line) ? game.steps : await book.review(line, path, view);
  if (request !== requests) return;
  view = { line, position, answer, steps, selected: answer.rows[0], zoom: null };
  tableOptions.allRows = false;
  notify(replayed.fault || fault);
  draw();
  document.body.ariaBusy = false;
}

function showAddress() {
  if (!location.hash) return show(book.start, { record: null });
  const { moves, fault } = readMoves(rules, location.hash.slice(1).replace(/%20|%2C/gi, " "));
  return show(moves, { fault, record: "replaceState" });
}

/** Opens a game where the book first has no move for it. */
async function load({ moves, fault }) {
  const replayed = rules.replay(moves), legal = moves.slice(0, replayed.path.length - 1);
  if (!legal.length) throw new Problem(replayed.fault || fault || "There are no moves in that.");
  const steps = await book.review(legal, replayed.path), end = steps.findIndex((step) => !step.pick);
  game = { moves: legal, steps };
  await show(legal.slice(0, end < 0 ? steps.length : end), { fault: replayed.fault || fault });
}

const loadText = (text) => load(SGF_START.test(text) ? readSgf(rules, text) : readMoves(rules, text));

function loadFile(file) {
  const reader = new FileReader();
  reader.onload = () => reporting(() => load(readSgf(rules, reader.result)));
  reader.onerror = () => notify(`${file.name} cannot be read.`);
  reader.readAsText(file);
}

/** Draws again only if a running build has changed something. */
async function refresh() {
  const request = requests, before = JSON.stringify([view.answer, book.about]);
  if (document.hidden || document.body.ariaBusy === "true") return;
  const answer = await book.lookUp(view.line, view.position);
  if (request !== requests || before === JSON.stringify([answer, book.about])) return;
  const selected = answer.rows.find((row) => row.move === view.selected?.move) ?? answer.rows[0];
  Object.assign(view, { answer, selected });
  draw();
}

/** After a failure it shows the position afresh, which also takes the notice away. */
async function keepRefreshing(succeeded = true) {
  const outcome = await reporting(succeeded && view?.line === wanted ? refresh : () => show(wanted));
  setTimeout(keepRefreshing, REFRESH_MILLISECONDS, outcome);
}

const play = (move) => show([...view.line, move]);
const back = () => show(wanted.slice(0, -1));

function forward() {
  if (gameGoesOn() && !view.isChosen) return show(game.moves.slice(0, wanted.length + 1));
  return view.selected ? play(view.selected.move) : null;
}

function select(step) {
  const rows = sortedRows(view.answer);
  Object.assign(view, { selected: rows.at((rows.indexOf(view.selected) + step) % rows.length), isChosen: true });
  drawMoves();
  $("#moves .selected")?.scrollIntoView({ block: "nearest" });
}

function changing(target, values) {
  Object.assign(target, values);
  drawMoves();
}

/** The move under a click. The second click of a double click would land on another move. */
function clickedMove(event) {
  const name = event.target.closest("[data-move]")?.dataset.move;
  return name && event.detail < 2 ? readMoves(rules, name).moves[0] : null;
}

const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
const on = (target, type, action) => target.addEventListener(type, (event) => reporting(() => action(event)));

const KEYS = {
  ArrowRight: forward, Enter: forward, ArrowLeft: back, Backspace: back, Home: () => show([]),
  ArrowDown: () => select(1), ArrowUp: () => select(-1),
};
const CLICKS = {
  "#to-start": KEYS.Home,
  "#back": back,
  "#forward": forward,
  "#play-pass": () => play(PASS),
  "#zoom-out": () => changing(view, { zoom: null }),
  "#more-rows": () => changing(tableOptions, { allRows: true }),
  "#more-columns": () => changing(tableOptions, { allColumns: !tableOptions.allColumns }),
  "#download": () => downloadSample(book, view),
  "#choose-file": () => $("#file").click(),
  "#close-game"() {
    game = null;
    return show(wanted);
  },
  "#board"(event) {
    const move = clickedMove(event);
    if (move === null) return null;
    return needsZoom(rules) && view.zoom === null ? changing(view, { zoom: move }) : play(move);
  },
  "#moves thead"(event) {
    if (!event.target.matches("button")) return;
    sortBy(event.target.textContent);
    drawMoves();
  },
  "#moves tbody"(event) {
    if (isModified(event)) return null;
    event.preventDefault();
    const move = clickedMove(event);
    return move === null ? null : play(move);
  },
};

function listen() {
  for (const [selector, action] of Object.entries(CLICKS)) on($(selector), "click", action);
  // After a click with the mouse, Enter should play a move, and not press that control again.
  on(window, "click", (event) => event.detail && event.target.closest("a, button, summary")?.blur());
  on(window, "hashchange", showAddress);
  on(window, "resize", () => view && draw());
  on(window, "keydown", (event) => {
    const control = event.target.closest?.(event.key === "Enter" ? "input, a, button, summary" : "input");
    if (!KEYS[event.key] || control || isModified(event)) return null;
    event.preventDefault();
    return KEYS[event.key]();
  });
  on($("#load"), "submit", async (event) => {
    event.preventDefault();
    $("#typed").blur();
    await reporting(() => loadText($("#typed").value));
    $($("#notice").hidden ? "#board" : "#notice").scrollIntoView({ block: "nearest" });
  });
  on($("#file"), "change", ({ target }) => {
    if (target.files.length) loadFile(target.files[0]);
    target.value = "";
  });
  on(window, "paste", (event) => event.target === $("#typed") || loadText(event.clipboardData.getData("text")));
  on(window, "dragover", (event) => event.preventDefault());
  on(window, "drop", (event) => {
    event.preventDefault();
    const { files } = event.dataTransfer;
    return files.length ? loadFile(files[0]) : loadText(event.dataTransfer.getData("text"));
  });
}

reporting(async () => {
  book = await Book.open();
  ({ rules } = book);
  $("#play-pass").hidden = rules.noGo;
  drawCoverage(book);
  listen();
  if (book.live) setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
  await showAddress();
});
