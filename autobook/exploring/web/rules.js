// The rules, and a position's identity under symmetry, as in autobook/go.

const PASS = -1, NO_KO = -1, BLACK = 0, EMPTY = 2;
const COLOURS = ["Black", "White"];

class Rules {
  constructor(board) {
    Object.assign(this, board);
    this.stoneCodes = board.stoneCodes.map((codes) => codes.map(BigInt));
    this.turnCodes = board.turnCodes.map((codes) => codes.map(BigInt));
    const points = Array(this.size ** 2).fill(EMPTY);
    for (const stone of this.stones) points[stone] = BLACK;
    this.start = { points, toMove: this.first, ko: NO_KO, passes: 0, previous: null };
  }

  name(move) {
    return this.names.at(move);
  }

  neighbours(point) {
    const { size } = this, column = point % size;
    const beside = [column > 0 ? point - 1 : -1, column < size - 1 ? point + 1 : -1];
    return [...beside, point - size, point + size].filter((other) => other >= 0 && other < size ** 2);
  }

  /** Takes the chain at `start` off the board if it has no liberty, and returns what it took. */
  lift(points, start) {
    const chain = new Set([start]);
    for (const stone of chain) {
      for (const point of this.neighbours(stone)) {
        if (points[point] === EMPTY) return [];
        if (points[point] === points[start]) chain.add(point);
      }
    }
    for (const stone of chain) points[stone] = EMPTY;
    return [...chain];
  }

  /** The next position, or a Problem. A record's own rules may let a game repeat or resume. */
  play(position, move, isRecorded = false) {
    const mover = position.toMove, toMove = 1 - mover, name = this.name(move);
    if (position.passes > 1 && !isRecorded) throw new Problem("the game is over");
    if (move === PASS) {
      if (this.noGo) throw new Problem("NoGo has no pass");
      return { ...position, toMove, ko: NO_KO, passes: position.passes + 1, previous: position };
    }
    if (position.points[move] !== EMPTY) throw new Problem(`${name} is occupied`);
    if (move === position.ko) throw new Problem(`${name} retakes a ko`);
    const points = [...position.points], around = this.neighbours(move);
    points[move] = mover;
    const captured = around.flatMap((point) => (points[point] === toMove ? this.lift(points, point) : []));
    if (this.noGo && captured.length) throw new Problem(`${name} captures`);
    const lost = this.lift(points, move).length;
    if (lost === 1 || (lost && !this.suicide)) throw new Problem(`${name} is suicide`);
    for (let earlier = position; earlier && this.superko && !isRecorded; earlier = earlier.previous) {
      if (sameStones(earlier.points, points)) throw new Problem(`${name} repeats a position`);
    }
    const isKo = captured.length === 1 && around.every((point) => position.points[point] === toMove);
    return { points, toMove, ko: isKo ? captured[0] : NO_KO, passes: 0, previous: position };
  }

  allows(position, move) {
    try {
      return Boolean(this.play(position, move));
    } catch (error) {
      if (error instanceof Problem) return false;
      throw error;
    }
  }

  /**
   * The positions along a line, from the start, as far as it is legal; and what ended it.
   * `recorded` is the moves of a game record, which the line may follow.
   */
  replay(line, recorded = []) {
    const path = [this.start];
    try {
      let isRecorded = true;
      for (const [ply, move] of line.entries()) {
        isRecorded &&= recorded[ply] === move;
        path.push(this.play(path.at(-1), move, isRecorded));
      }
      return { path, fault: "" };
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return { path, fault: `Move ${path.length} is illegal: ${error.message}.` };
    }
  }

  /** The key that all mirror images share, and the symmetries that lead to its orientation. */
  identify({ points, toMove, ko }) {
    const stones = [...points.keys()].filter((point) => points[point] !== EMPTY);
    const keys = this.symmetries.map((symmetry) =>
      stones.reduce(
        (key, stone) => key ^ this.stoneCodes[points[stone]][symmetry[stone]],
        this.turnCodes[toMove].at(symmetry.at(ko)),
      ));
    const least = keys.reduce((a, b) => (b < a ? b : a));
    return { key: String(least), onto: this.symmetries.filter((_, index) => keys[index] === least) };
  }
}

const sameStones = (one, other) => one.every((colour, point) => colour === other[point]);

/** Every point of a board that a canonical move stands for, the least first. */
function actualMoves(onto, move) {
  if (move === PASS) return [PASS];
  return [...new Set(onto.map((symmetry) => symmetry.indexOf(move)))].sort((a, b) => a - b);
}
