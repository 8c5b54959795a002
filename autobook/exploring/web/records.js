// Moves as text: in the address, as people type them, and in SGF.

const addressOf = (rules, line) => `#${line.map((move) => rules.name(move)).join("-") || "start"}`;

/** Why `colour`, "B" or "W", cannot play the move after `moves`; or "" if it can. */
function turnFault(rules, moves, colour) {
  const mover = (rules.first + moves.length) % 2;
  if (colour === COLOURS[mover][0]) return "";
  return `Move ${moves.length + 1} is given to ${COLOURS[1 - mover]}, but it is ${COLOURS[mover]}'s turn.`;
}

/** Takes "E4-E6", "e4, e6", "1. E4 2. E6" and "B E4 W E6". It stops at the first fault. */
function readMoves(rules, text) {
  const moves = [];
  let fault = "";
  for (const word of text.split(/[\s,;.:-]+/)) {
    const name = word.toUpperCase();
    if (/^(B|W|BLACK|WHITE)$/.test(name)) fault = turnFault(rules, moves, name[0]);
    else if (name === "PASS") moves.push(PASS);
    else if (rules.names.includes(name)) moves.push(rules.names.indexOf(name));
    else if (!/^(\d*|START)$/.test(name)) fault = `“${word.slice(0, 40)}” is not a move on a ${rules.size}x${rules.size} board.`;
    if (fault) break;
  }
  return { moves, fault };
}

const SGF_START = /\(\s*(;|[A-Z]{1,2}\[)/;

/** The properties of the first game's main line, in order, as pairs of name and value. */
function sgfProperties(text) {
  const start = text.search(SGF_START), found = [];
  if (start < 0) throw new Problem("That is not an SGF record.");
  let name = "";
  for (const [token, value, word] of text.slice(start).matchAll(/\[((?:[^\\\]]|\\[^])*)\]|([A-Za-z]+)|\)/g)) {
    if (token === ")") break;
    // Old files spell names out, as in "Black", where only the capitals count.
    if (word) name = word.replace(/[a-z]/g, "");
    else found.push([name, value.trim()]);
  }
  return found;
}

function sgfPoint({ size }, value) {
  if (value === "" || value === "tt") return PASS;
  const [column, fromTop] = [...value.toLowerCase()].map((letter) => letter.charCodeAt(0) - 97);
  const onBoard = value.length === 2 && [column, fromTop].every((index) => index >= 0 && index < size);
  return onBoard ? (size - 1 - fromTop) * size + column : null;
}

/** Sentences on how a record's komi and rules differ from the book's. */
function differences({ komi, ruleSet, noGo }, properties) {
  const given = (wanted) => properties.find(([name]) => name === wanted)?.[1].slice(0, 40) ?? "";
  const letters = (text) => text.toLowerCase().replace(/[\s_-]/g, ""), found = [];
  if (given("KM") && !noGo && Number(given("KM").replace(",", ".")) !== komi) {
    found.push(`The record has komi ${given("KM")}, but the book's moves and figures are for komi ${komi}.`);
  }
  if (given("RU") && letters(given("RU")) !== letters(ruleSet)) {
    found.push(`The record has ${given("RU")} rules, but the book is for ${ruleSet} rules.`);
  }
  return found;
}

function readSgf(rules, text) {
  const properties = sgfProperties(text), moves = [], stones = new Set();
  const size = properties.find(([name]) => name === "SZ")?.[1] ?? "19";
  if (size.split(":").some((side) => Number(side) !== rules.size)) {
    throw new Problem(`That game has board size ${size.slice(0, 9)}, and this book ${rules.size}.`);
  }
  let fault = "";
  for (const [name, value] of properties) {
    const point = sgfPoint(rules, value), number = moves.length + 1;
    if (name === "AB" && !moves.length) stones.add(point);
    else if (["AB", "AW", "AE"].includes(name)) fault = `The record sets up stones before move ${number}.`;
    else if (name !== "B" && name !== "W") continue;
    else if (point === null) fault = `Move ${number} is not on the board.`;
    else fault = turnFault(rules, moves, name);
    if (!fault && name !== "AB") moves.push(point);
    if (fault) break;
  }
  if (stones.size !== rules.stones.length || !rules.stones.every((stone) => stones.has(stone))) {
    throw new Problem("That game does not start with this book's handicap stones.");
  }
  return { moves, fault, recorded: moves, remarks: differences(rules, properties) };
}

/** A sample game as SGF, turned so that it passes through `position`. */
function writeSgf(rules, sample, position) {
  const { size, stones } = rules, letter = (index) => String.fromCharCode(97 + index);
  const turned = rules.symmetries
    .filter((symmetry) => stones.every((stone) => stones.includes(symmetry[stone])))
    .map((symmetry) => sample.moves.map((move) => symmetry.at(move)));
  const reaches = (moves) =>
    rules.replay(moves, moves).path.some((each) => sameStones(each.points, position.points));
  const nodes = (turned.find(reaches) ?? sample.moves).map((move, ply) => {
    const point = move === PASS ? "" : letter(move % size) + letter(size - 1 - Math.floor(move / size));
    return `;${"BW"[(rules.first + ply) % 2]}[${point}]`;
  });
  return `(${sample.root}${nodes.join("")})\n`;
}
