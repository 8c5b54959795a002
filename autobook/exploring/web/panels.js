// The page's words: the verdict, the list of moves, and where a game leaves the book.

const SERVE = "“autobook serve BOOKDIR” shows the whole book.";
/** By the page's coverage: what it holds, and what it can say of any other position. */
const COVERAGE = {
  whole: {
    holds: "It is the whole book.",
    absent: "The book has nothing on this position.",
  },
  shared: {
    holds: `It leaves out only those that a single game reached. ${SERVE}`,
    absent: "The book has no move here: nothing is prepared, and at most one game came this way.",
  },
  export: {
    holds: `It has every move of the export, but figures for only part of the book. ${SERVE}`,
    absent: `The export has no move here. Any figures that the book has are left out of this file: ${SERVE}`,
  },
  part: {
    holds: `It is only part of the book, and of its export. ${SERVE}`,
    absent: `This position is not in this file, though the book may have it: ${SERVE}`,
  },
};

function drawHeadings(book, { line, position, answer }) {
  const { title, subtitle } = book.about, moves = line.map((move) => book.rules.name(move));
  document.title = moves.length ? `${moves.join(" ")} · ${title}` : title;
  $("h1").textContent = title;
  $("#subtitle").textContent = subtitle;
  const turn = position.passes > 1 ? "The game is over" : `${COLOURS[position.toMove]} to play`;
  $("#turn").textContent = answer.games ? `${turn} · ${counted(answer.games, "game")}` : turn;
  $("#replies").textContent = answer.replies;
  $("#advice").textContent = answer.advice;
  $("#sample").hidden = !answer.sample;
  $("#sample span").textContent = answer.sample?.about ?? "";
}

function drawCoverage(book) {
  const count = counted(Object.keys(book.answers.positions).length, "position");
  $("#coverage").textContent = book.live
    ? "This is the whole book, as it is now. The page follows a running build."
    : `This file holds ${count}. ${COVERAGE[book.coverage].holds}`;
}

function drawVerdict(book, { position, answer: { known, pick, proof, why } }) {
  const verdict = emptied("#verdict");
  if (position.passes > 1) return verdict.append("Both players passed.");
  if (!known) return verdict.append(COVERAGE[book.coverage].absent);
  if (proof !== null) verdict.append(`Proven: ${COLOURS[proof]} wins. `);
  if (!pick) return verdict.append(`The book ends here: ${why}`);
  add(verdict, "b", {}, `The book plays ${book.rules.name(pick.move)}`);
  verdict.append(why ? `: ${why}` : `. Its figures are left out of this file: ${SERVE}`);
}

/** `moves` may go on past the position on view, which is after `ply` of them. */
function drawLine(rules, moves, ply, steps) {
  const list = emptied("#line");
  for (let end = 0; end <= moves.length; end++) {
    const text = end ? `${end}. ${rules.name(moves[end - 1])}` : "Start";
    const link = add(list, "a", { href: addressOf(rules, moves.slice(0, end)), class: classes({ book: steps[end - 1]?.followed }) }, text);
    if (end === ply) link.setAttribute("aria-current", "step");
  }
  // Not scrollIntoView, which would move the whole page.
  list.scrollTop = list.querySelector("[aria-current]").offsetTop - list.clientHeight / 2;
}

function drawReview(book, game) {
  $("#review").hidden = !game;
  if (!game) return;
  const { rules } = book, { moves, steps } = game, list = emptied("#review ul");
  for (const colour of [rules.first, 1 - rules.first]) {
    const item = add(list, "li");
    const ply = moves.findIndex((_, each) => (rules.first + each) % 2 === colour && !steps[each]?.followed);
    if (ply < 0) {
      item.append(`${COLOURS[colour]} does not leave the book.`);
      continue;
    }
    const { pick, known } = steps[ply] ?? {};
    const unsure = !known && ["export", "part"].includes(book.coverage);
    const lack = unsure ? "where this file has no move" : "where the book has no move";
    item.append(`${COLOURS[colour]} leaves the book at `);
    add(item, "a", { href: addressOf(rules, moves.slice(0, ply)) }, `move ${ply + 1}`);
    item.append(pick ? `, with ${rules.name(moves[ply])} instead of ${rules.name(pick.move)}.` : `, ${lack}.`);
  }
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
