// What is on view, and what each click, key and address does to it.

const REFRESH_MILLISECONDS = 3000;
/** Where the keyboard's focus goes when its element is gone. */
const FOCUS_FALLBACKS = ["#moves .selected a", "#forward"];
let book, rules;
/** The position on view, and a loaded game, which may go on past it. */
let view, game = null;
/** The line last asked for, which `view` catches up with; and a number for each request. */
let wanted = [], requests = 0;
/** What is wrong with the server, and with what the user last gave. */
const notices = { trouble: "", fault: "" };
/** Whether the last press on the board came from a finger. */
let isTouch = false;
/** The audit's finding that was last stepped to. */
let findingIndex = -1;

const startsWith = (moves, line) => line.every((move, ply) => moves[ply] === move);
const gameGoesOn = () => Boolean(game) && startsWith(game.moves, wanted) && wanted.length < game.moves.length;

function notify(changes) {
  Object.assign(notices, changes);
  keepingFocus(() => drawNotice(notices.trouble || notices.fault), FOCUS_FALLBACKS);
}

async function reporting(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (error.message) notify({ fault: error.message });
    document.body.ariaBusy = false;
  }
}

function drawPlay() {
  drawBoard(rules, view, gameGoesOn() ? game.moves[wanted.length] : PASS);
  setAvailable("#to-start", view.line.length);
  setAvailable("#back", view.line.length);
  setAvailable("#forward", view.aim !== null || view.selected || gameGoesOn());
  setAvailable("#play-pass", !view.answer.finished);
  $("#forward").textContent = view.aim === null ? "Next →" : `Play ${rules.name(view.aim)}`;
}

function draw() {
  // A page that got shorter would scroll, and move the board under the user's finger.
  document.body.style.minHeight = `${scrollY + innerHeight}px`;
  const { line, answer, answers } = view, isInGame = game && startsWith(game.moves, line);
  keepingFocus(() => {
    drawHeadings(book, view);
    drawAudit(book, answer, findingIndex);
    drawVerdict(rules, view);
    drawLine(rules, isInGame ? game.moves : line, isInGame ? game.answers : answers, line.length);
    drawReview(rules, game);
    drawPlay();
    drawTable(rules, view);
    drawCharts("#move-charts", answer.charts);
    drawCharts("#progress", book.about.progress);
  }, FOCUS_FALLBACKS);
}

/** Shows as much of the line as is legal. `record` says how the browser's history notes it. */
async function show(moves, { fault = "", record = "pushState" } = {}) {
  const request = ++requests, replayed = rules.replay(moves, game?.recorded), { path } = replayed;
  const line = (wanted = moves.slice(0, path.length - 1));
  const address = addressOf(rules, line);
  if (record && address !== location.hash) history[record](null, "", address);
  document.body.ariaBusy = true;
  const answers = await book.along(line, path), answer = answers.at(-1);
  if (request !== requests) return;
  view = { line, path, position: path.at(-1), answers, answer, selected: answer.rows[0], aim: null };
  tableOptions.allRows = false;
  notify({ fault: replayed.fault || fault });
  draw();
  document.body.ariaBusy = false;
}

function showAddress() {
  if (!location.hash) return show(book.start, { record: null });
  const { moves, fault } = readMoves(rules, location.hash.slice(1).replace(/%20|%2C/gi, " "));
  return show(moves, { fault, record: "replaceState" });
}

/** Opens a game where the book first has no move for it, and brings its summary on screen. */
async function load({ moves: given, fault, recorded, remarks = [] }) {
  const replayed = rules.replay(given, recorded), { path } = replayed, moves = given.slice(0, path.length - 1);
  if (!moves.length) throw new Problem(replayed.fault || fault || "There are no moves in that.");
  document.body.ariaBusy = true;
  const answers = await book.along(moves, path), end = answers.findIndex((answer) => !answer.pick);
  game = { moves, path, answers, recorded, remarks };
  await show(end < 0 ? moves : moves.slice(0, end), { fault: replayed.fault || fault });
  $("#forward").focus({ preventScroll: true });
  for (const part of ["#board", "#review"]) $(part).scrollIntoView({ block: "nearest" });
}

const loadText = (text) => load(SGF_START.test(text) ? readSgf(rules, text) : readMoves(rules, text));

async function loadFile(file) {
  document.body.ariaBusy = true;
  const text = await new Promise((resolve, reject) => {
    // Unlike `file.text()`, it reads UTF-16 too.
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Problem(`${file.name} cannot be read.`));
    reader.readAsText(file);
  });
  await load(readSgf(rules, text));
}

/** Asks again about the position on view and the loaded game, and draws if they have changed. */
async function refresh() {
  const request = requests, loaded = game, { safety } = book, state = () => JSON.stringify([view.answers, game?.answers, book.about]);
  const before = state();
  const answers = await book.along(view.line, view.path), answer = answers.at(-1);
  const gameAnswers = loaded && (await book.along(loaded.moves, loaded.path));
  if (request !== requests || loaded !== game || safety !== book.safety) return;
  if (game) game.answers = gameAnswers;
  view.answers = answers;
  if (before === state()) return;
  const chosen = view.isChosen && answer.rows.find((row) => row.move === view.selected?.move);
  Object.assign(view, { answer, selected: chosen || answer.rows[0] });
  draw();
}

/** A position that could not be shown is asked for again. */
async function keepRefreshing() {
  if (!document.hidden && document.body.ariaBusy !== "true") {
    await reporting(view?.line === wanted ? refresh : () => show(wanted));
  }
  setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
}

const play = (move) => show([...view.line, move]);
const back = () => show(wanted.slice(0, -1));

function stepFinding(direction) {
  findingIndex += direction;
  return show(book.findings[findingIndex].line);
}

async function setSafety() {
  book.safety = book.safeties[$("#safety").value];
  drawSafety(book);
  if (view?.line !== wanted) return show(wanted);
  document.body.ariaBusy = true;
  const { safety } = book;
  await refresh();
  if (safety === book.safety) document.body.ariaBusy = false;
}

function forward() {
  if (view.aim !== null) return play(view.aim);
  if (gameGoesOn() && !view.isChosen) return show(game.moves.slice(0, wanted.length + 1));
  return view.selected ? play(view.selected.move) : null;
}

function step(direction) {
  const rows = sortedRows(view.answer);
  if (!rows.length) return;
  const selected = rows.at((rows.indexOf(view.selected) + direction) % rows.length);
  changing(view, { selected, isChosen: true, aim: null });
  $("#moves .selected").scrollIntoView({ block: "nearest" });
}

function changing(target, values) {
  Object.assign(target, values);
  draw();
}

/** The move of the point or row under an event, or null. */
function moveAt({ target }) {
  const name = target.closest("[data-move]")?.dataset.move;
  return name ? readMoves(rules, name).moves[0] : null;
}

/** The second click of a double click would land in the next position. */
const isSecondClick = (event) => event.detail > 1;
const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
const on = (target, type, action) => target.addEventListener(type, (event) => reporting(() => action(event)));

const KEYS = {
  ArrowRight: forward, Enter: forward, ArrowLeft: back, Backspace: back, Home: () => show([]),
  ArrowDown: () => step(1), ArrowUp: () => step(-1),
};
const CLICKS = {
  "#to-start": KEYS.Home,
  "#back": back,
  "#forward": forward,
  "#play-pass": () => play(PASS),
  "#dismiss": () => notify({ trouble: "", fault: "" }),
  "#more-rows": () => changing(tableOptions, { allRows: true }),
  "#previous-finding": () => stepFinding(-1),
  "#next-finding": () => stepFinding(1),
  "#download": () => downloadSample(book, view),
  "#choose-file": () => $("#file").click(),
  "#close-game"() {
    game = null;
    return show(wanted);
  },
  "#board"(event) {
    const move = moveAt(event);
    if (move === null) return null;
    if (isTouch && isHardToTap(rules)) return move === view.aim ? play(move) : changing(view, { aim: move });
    return isSecondClick(event) ? null : play(move);
  },
  "#moves thead"(event) {
    if (!event.target.matches("button")) return;
    sortBy(event.target.textContent);
    draw();
  },
  "#moves tbody"(event) {
    if (isModified(event)) return null;
    event.preventDefault();
    const move = moveAt(event);
    return move === null || isSecondClick(event) ? null : play(move);
  },
};

function listen() {
  for (const [selector, action] of Object.entries(CLICKS)) {
    on($(selector), "click", (event) => !view || $(selector).ariaDisabled === "true" || action(event));
  }
  on($("#board"), "pointerdown", (event) => (isTouch = event.pointerType === "touch"));
  // Enter plays the row with the focus, so that row is the selected one.
  on($("#moves tbody"), "focusin", (event) => {
    const selected = view.answer.rows.find((row) => row.move === moveAt(event));
    if (selected === view.selected) return;
    Object.assign(view, { selected, isChosen: true });
    markSelected(rules, view);
    drawPlay();
  });
  // After a click with the mouse, Enter should play a move, and not press that control again.
  on(window, "click", (event) => event.detail && event.target.closest("a, button, summary, #safety")?.blur());
  on($("#safety"), "input", setSafety);
  on(window, "hashchange", showAddress);
  on(window, "resize", () => view && draw());
  on(window, "keydown", (event) => {
    const control = event.target.closest?.(event.key === "Enter" ? "input, a, button, summary" : "input");
    if (!view || !KEYS[event.key] || control || isModified(event)) return null;
    event.preventDefault();
    return KEYS[event.key]();
  });
  on($("#load"), "submit", (event) => {
    event.preventDefault();
    return loadText($("#typed").value);
  });
  on($("#file"), "change", ({ target }) => {
    const [file] = target.files;
    target.value = "";
    return file && loadFile(file);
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
  book.onTrouble = (trouble) => notify({ trouble });
  $("#play-pass").hidden = rules.noGo;
  drawCoverage(book);
  drawSafety(book);
  listen();
  if (book.live) setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
  await showAddress();
});
