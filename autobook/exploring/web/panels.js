// The page's words: the verdict, the list of moves, and where a game leaves the book.

const SERVE = "“autobook serve BOOKDIR” shows the whole book.";
/** By the page's coverage: what it holds. */
const HOLDS = {
  whole: "It is the whole book.",
  shared: `It leaves out only those that a single game reached. ${SERVE}`,
  export: `It has every move of the export, but figures for only part of the book. ${SERVE}`,
  part: `It is only part of the book, and of its export. ${SERVE}`,
};
/** By an answer's `gap`: what can be said of a position that the page lacks. */
const GAPS = {
  whole: ["The book ends here", ": it has nothing on this position."],
  shared: ["The book ends here", ": nothing is prepared, and at most one game came this way."],
  export: ["This file ends here", `. The export has no move, but the book may have figures: ${SERVE}`],
  part: ["This file ends here", `, but the book may go on: ${SERVE}`],
  ending: ["This file ends here", `. Off the lines of its proofs, the book solves an ending when it gets there: ${SERVE}`],
};
/** The gaps where the book may have a move that the file lacks. */
const UNSURE = ["export", "part", "ending"];

function drawHeadings(book, { line, position, answer }) {
  const { title, subtitle } = book.about, moves = line.map((move) => book.rules.name(move));
  document.title = moves.length ? `${moves.join(" ")} · ${title}` : title;
  $("h1").textContent = title;
  $("#subtitle").textContent = subtitle;
  const turn = answer.finished ? "The game is over" : `${COLOURS[position.toMove]} to play`;
  $("#turn").textContent = answer.games ? `${turn} · ${counted(answer.games, "game")}` : turn;
  $("#turn").className = answer.finished ? "" : `to-play${position.toMove}`;
  $("#gap-note").textContent = answer.gapNote;
  $("#advice").textContent = answer.advice;
  $("#sample").hidden = !answer.sample;
  $("#sample span").textContent = answer.sample?.about ?? "";
}

/** It is fixed to the screen, so it is seen wherever the page has been scrolled to. */
function drawNotice(text) {
  $("#notice").hidden = !text;
  if ($("#notice span").textContent !== text) $("#notice span").textContent = text;
}

function drawCoverage(book) {
  const held = Object.values(book.answers.positions), count = counted(held.length, "position");
  const endings = held.some((answer) => "proof" in answer) ? " It lacks the endings off the lines of its proofs, which the book solves as they come." : "";
  $("#coverage").textContent = book.live
    ? "This is the whole book, as it is now. The page follows a running build."
    : `This file holds ${count}. ${HOLDS[book.coverage]}${endings}`;
}

function drawVerdict(rules, { position, answer: { gap, rows, pick, proof, why } }) {
  const verdict = emptied("#verdict");
  const say = (headline, rest) => {
    add(verdict, "b", { class: classes({ book: pick }) }, headline);
    verdict.append(rest);
  };
  if (position.passes > 1) return verdict.append("Both players passed.");
  if (gap) return say(...GAPS[gap]);
  if (proof !== null) verdict.append(`Proven: ${COLOURS[proof]} wins. `);
  if (!pick) return say(rows.length ? `The book has no move for ${COLOURS[position.toMove]}` : "The book ends here", `: ${why}`);
  return say(`The book plays ${rules.name(pick.move)}`, why ? `: ${why}` : `. Its figures are left out of this file: ${SERVE}`);
}

function drawSafety({ safety, safeties }) {
  Object.assign($("#safety"), { max: safeties.length - 1, value: safeties.indexOf(safety), ariaValueText: safety });
  $("#dial output").textContent = safety;
}

/** `index` is the finding that was last stepped to, or -1. */
function drawAudit({ findings }, answer, index) {
  $("#audit").hidden = !findings;
  if (!findings) return;
  const count = (kind) => counted(findings.filter((each) => each.kind === kind).length, kind);
  $("#audit b").textContent = `Audit: ${count("mistake")}, ${count("hole")}`;
  setAvailable("#previous-finding", index > 0);
  setAvailable("#next-finding", index < findings.length - 1);
  const list = emptied("#audit ul");
  for (const each of answer.findings) {
    const item = add(list, "li", { "aria-current": each.index === index });
    add(item, "span", { class: "mark found" }, `${each.index + 1} of ${findings.length}: ${each.kind}`);
    item.append(` ${each.text}`);
  }
}

/** `moves` may go on past the position on view, which is after `ply` of them. */
function drawLine(rules, moves, answers, ply) {
  const list = emptied("#line");
  for (let end = 0; end <= moves.length; end++) {
    const text = end ? `${end}. ${rules.name(moves[end - 1])}` : "Start";
    const style = classes({ book: end && follows(answers[end - 1], moves[end - 1]) });
    const link = add(list, "a", { href: addressOf(rules, moves.slice(0, end)), class: style, "data-focus": `ply ${end}` }, text);
    if (end === ply) link.setAttribute("aria-current", "step");
  }
  // Not scrollIntoView, which would move the whole page.
  list.scrollTop = list.querySelector("[aria-current]").offsetTop - list.clientHeight / 2;
}

function drawReview(rules, game) {
  $("#review").hidden = !game;
  if (!game) return;
  const { moves, answers, remarks } = game, list = emptied("#review ul");
  for (const colour of [rules.first, 1 - rules.first]) {
    const item = add(list, "li"), player = COLOURS[colour];
    const ply = moves.findIndex((move, each) => (rules.first + each) % 2 === colour && !follows(answers[each], move));
    if (ply < 0) {
      item.append(`${player} does not leave the book.`);
      continue;
    }
    const { pick, gap } = answers[ply], unsure = UNSURE.includes(gap);
    item.append(unsure ? `For ${player}, this file ends at ` : `${player} leaves the book at `);
    add(item, "a", { href: addressOf(rules, moves.slice(0, ply)), "data-focus": player }, `move ${ply + 1}`);
    if (pick) item.append(`, with ${rules.name(moves[ply])} instead of ${rules.name(pick.move)}.`);
    else item.append(unsure ? "; the book may go on." : ", where the book has no move.");
  }
  for (const remark of remarks) add(list, "li", { class: "remark" }, remark);
}

function downloadSample(book, { line, position, answer }) {
  const words = [book.about.title, ...line.slice(0, 20).map((move) => book.rules.name(move))];
  const name = words.map((word) => word.replace(/[^\p{L}\p{N}.]+/gu, "-").slice(0, 60)).join("-");
  const link = document.createElement("a");
  link.download = `${name.replace(/^[-.]+/, "")}.sgf`;
  link.href = URL.createObjectURL(new Blob([writeSgf(book.rules, answer.sample, position)]));
  link.click();
  URL.revokeObjectURL(link.href);
}
