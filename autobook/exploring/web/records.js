// Moves as text: in the address, as people type them, and in SGF.

const addressOf = (rules, line) => `#${line.map((move) => rules.name(move)).join("-") || "start"}`;

/** Takes "E4-E6", "e4, e6", "1. E4 2. E6" and "B E4 W E6". It stops at a word that is no move. */
function readMoves(rules, text) {
  const moves = [];
  for (const word of text.split(/[\s,;.:-]+/)) {
    if (/^(\d*|b|w|black|white|start)$/i.test(word)) continue;
    const move = word.toLowerCase() === "pass" ? PASS : rules.names.indexOf(word.toUpperCase());
    if (move < 0 && word.toLowerCase() !== "pass") {
      return { moves, fault: `“${word.slice(0, 40)}” is not a move on a ${rules.size}x${rules.size} board.` };
    }
    moves.push(move);
  }
  return { moves, fault: "" };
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
    else if (name !== "BW"[(rules.first + moves.length) % 2]) fault = `Move ${number} is played out of turn.`;
    else moves.push(point);
    if (fault) break;
  }
  if (stones.size !== rules.stones.length || !rules.stones.every((stone) => stones.has(stone))) {
    throw new Problem("That game does not start with this book's handicap stones.");
  }
  return { moves, fault };
}

/** A sample game as SGF, turned so that it passes through `position`. */
function writeSgf(rules, sample, position) {
  const { size, stones } = rules, letter = (index) => String.fromCharCode(97 + index);
  const turned = rules.symmetries
    .filter((symmetry) => stones.every((stone) => stones.includes(symmetry[stone])))
    .map((symmetry) => sample.moves.map((move) => symmetry.at(move)));
  const reaches = (moves) =>
    rules.replay(moves.slice(0, rules.depth)).path.some((each) => sameStones(each.points, position.points));
  const nodes = (turned.find(reaches) ?? sample.moves).map((move, ply) => {
    const point = move === PASS ? "" : letter(move % size) + letter(size - 1 - Math.floor(move / size));
    return `;${"BW"[(rules.first + ply) % 2]}[${point}]`;
  });
  return `(${sample.root}${nodes.join("")})\n`;
}
