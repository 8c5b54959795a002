// The book's answers, from this file or from `autobook serve`. page.py lays them out.

/** A chance this far from even gets the full colour. */
const FULL_COLOUR = 0.2;
/** A server this slow is reported, and at the second figure the request is given up. */
const SLOW_MILLISECONDS = 4000, LOST_MILLISECONDS = 120_000;

class Book {
  static async open() {
    const packed = Uint8Array.from(atob($("#data").textContent), (letter) => letter.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Book(await new Response(stream).json());
  }

  constructor({ board, ...contents }) {
    Object.assign(this, contents, { rules: new Rules(board), exportSafety: contents.safety });
    for (const finding of this.findings ?? []) {
      Object.assign(finding, this.rules.identify(this.rules.replay(finding.line).path.at(-1)));
    }
    /** Called with what is wrong with the server, or with "" when it has answered. */
    this.onTrouble = () => {};
  }

  async ask(line) {
    const moves = line.map((move) => this.rules.name(move)).join(",");
    const timer = setTimeout(this.onTrouble, SLOW_MILLISECONDS, "autobook serve is not answering yet. The page is waiting for it.");
    let response, text, trouble;
    try {
      response = await fetch(`position?moves=${moves}&safety=${this.safety}`, { signal: AbortSignal.timeout(LOST_MILLISECONDS) });
      text = await response.text();
      trouble = response.ok ? "" : `autobook serve says: ${text}`;
    } catch {
      trouble = "autobook serve does not answer. Start it again, and open the address that it prints.";
    }
    clearTimeout(timer);
    this.onTrouble(trouble);
    if (trouble) throw new Problem("");
    const { about, answers } = JSON.parse(text);
    this.about = about;
    return answers;
  }

  /** What the book says in each position of `path`, which are those along `line`. */
  async along(line, path) {
    const { safety } = this, held = this.live ? await this.ask(line) : this.answers;
    // A file that has only the export's moves for some positions has them for one safety.
    const coverage = this.coverage === "export" && safety !== this.exportSafety ? "part" : this.coverage;
    let isBelowProof = false;
    const answers = path.map((position) => {
      const answer = this.answerIn(position, held, safety);
      isBelowProof ||= answer.proof !== null;
      // The book solves an ending below a proof when it gets there, which a file cannot do.
      const gap = answer.known ? null : isBelowProof && !this.live && coverage !== "part" ? "ending" : coverage;
      return { ...answer, gap };
    });
    for (const row of answers.at(-1).rows) row.mainLine = this.mainLine(path.at(-1), row.move, held, safety);
    return answers;
  }

  /** The move, and then the likeliest replies with the book's answers. */
  mainLine(position, first, held, safety) {
    const line = [];
    for (let move = first; move !== undefined && line.length < this.longestLine && this.rules.allows(position, move); ) {
      line.push(move);
      position = this.rules.play(position, move);
      const { pick, likeliest } = this.answerIn(position, held, safety);
      move = line.length % 2 ? likeliest : pick?.move;
    }
    return line;
  }

  /** Its moves are as they lie on the board, and its rows are in the book's order at that safety. */
  answerIn(position, { positions, samples, safeties }, safety) {
    const { rules } = this, { key, onto } = rules.identify(position);
    const stored = position.passes > 1 ? undefined : positions[key];
    const answer = stored?.rows || safety === this.exportSafety ? stored : undefined;
    const actual = (move) => actualMoves(onto, move)[0];
    let [chosen, shares, why, gapNote] = answer?.decisions.slice(0, safeties.indexOf(safety) + 1).findLast(Boolean) ?? [[], [], "", ""];
    const allowed = position.passes ? [] : chosen.filter((move) => rules.allows(position, actual(move)));
    const isCut = allowed.length < chosen.length;
    if (position.passes && answer?.rows?.length !== 0) [why, gapNote] = [this.words.afterPass, ""];
    else if (allowed[0] !== chosen[0]) [why, gapNote] = [this.words.repeats, ""];

    const columns = (answer?.columns ?? []).map((index) => {
      const [heading, meaning] = this.columns[index].map((text) => text.replaceAll("{mover}", COLOURS[position.toMove]));
      return { heading, meaning };
    });
    const filled = ({ move, marks = [], cells = [], figures = [], ...rest }) => {
      const [value, bestPlay, low, high] = figures, score = value + safety * (bestPlay - value);
      const played = allowed.includes(move), isProven = marks.some((mark) => mark.startsWith("proven"));
      const bySafety = {
        Plays: !played ? "" : isCut ? "yes" : shares[chosen.indexOf(move)],
        Score: rest.competes && !isProven ? percent(score) : "",
      };
      cells = cells.map((cell, index) => bySafety[columns[index].heading] ?? cell);
      return { ...rest, canonical: move, marks, cells, value, bestPlay, low, high, score, played };
    };
    const rank = (row) => (row.played ? chosen.indexOf(row.canonical) - 1000 : row.competes ? -row.score : 10);
    const rows = (answer?.rows ?? allowed.map((move) => ({ move }))).map(filled).sort((a, b) => rank(a) - rank(b));
    for (const row of rows) {
      const moves = actualMoves(onto, row.canonical);
      Object.assign(row, { move: moves[0], moves, ...faceOf(row) });
    }
    const think = answer?.think ? filled(answer.think) : null;
    const named = (text) => text.replace(/\{(-?\d+)(%?)\}/g, (_, move, isScore) =>
      (isScore ? percent([...rows, think].find((row) => row.canonical === +move).score) : rules.name(actual(+move))));
    return {
      known: Boolean(answer),
      finished: position.passes > 1 || Boolean(answer?.finished),
      why: named(why),
      gapNote: named(gapNote),
      games: answer?.games ?? 0,
      proof: answer?.proof ?? null,
      advice: answer?.advice ?? "",
      rows,
      think,
      pick: rows.find((row) => row.played),
      likeliest: answer?.likeliest?.map(actual).sort((a, b) => a - b)[0],
      columns,
      findings: this.findingsAt(key, onto),
      charts: (answer?.charts ?? []).map((chart) => ({ ...chart, title: named(chart.title) })),
      sample: answer?.sample === undefined ? null : samples[answer.sample],
    };
  }

  /** The audit's findings in a position, turned from their own orientation to its. */
  findingsAt(key, onto) {
    return (this.findings ?? []).flatMap((finding, index) => {
      if (finding.key !== key) return [];
      const turned = (move) => (move === PASS ? PASS : onto[0].indexOf(finding.onto[0][move]));
      const text = finding.text.replace(/\{(-?\d+)\}/g, (_, move) => this.rules.name(turned(+move)));
      return [{ index, kind: finding.kind, move: turned(finding.move), text }];
    });
  }
}

/** What the board shows of a move: a label, and a colour from -1 (bad) to 1. */
function faceOf({ marks, score, tested, played }) {
  if (marks.includes("banned")) return { label: "×", detail: "", lean: 0 };
  if (marks.includes("proven win")) return { label: "win", detail: "", lean: 1 };
  if (marks.includes("proven loss")) return { label: "loss", detail: "", lean: -1 };
  if (!(tested || played) || Number.isNaN(score)) return { label: "", detail: "", lean: 0 };
  return { label: (100 * clamped(score)).toFixed(0), lean: Math.max(-1, Math.min(1, (score - 0.5) / FULL_COLOUR)) };
}

/** Whether the book itself would play `move`, by its answer in the position before. */
const follows = (answer, move) => answer.rows.some((row) => row.played && row.moves.includes(move));
