// The book's answers, from this file or from `autobook serve`. answers.py lays them out.

/** A server this slow is reported, and at the second figure the request is given up. */
const SLOW_MILLISECONDS = 4000, LOST_MILLISECONDS = 120_000;

class Book {
  static async open() {
    const packed = Uint8Array.from(atob($("#data").textContent), (letter) => letter.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Book(await new Response(stream).json());
  }

  constructor({ board, columns, contents }) {
    Object.assign(this, contents, { rules: new Rules(board), columns });
    /** Called with what is wrong with the server, or with "" when it has answered. */
    this.onTrouble = () => {};
  }

  async ask(line) {
    const moves = line.map((move) => this.rules.name(move)).join(",");
    const timer = setTimeout(this.onTrouble, SLOW_MILLISECONDS, "autobook serve is not answering yet. The page is waiting for it.");
    let response, text, trouble;
    try {
      response = await fetch(`position?moves=${moves}`, { signal: AbortSignal.timeout(LOST_MILLISECONDS) });
      text = await response.text();
      trouble = response.ok ? "" : `autobook serve says: ${text}`;
    } catch {
      trouble = "autobook serve does not answer. Start it again to go on.";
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
    const held = this.live ? await this.ask(line) : this.answers;
    let isBelowProof = false;
    return path.map((position) => {
      const answer = this.answerIn(position, held);
      isBelowProof ||= answer.proof !== null;
      // The book solves an ending below a proof when it gets there, which a file cannot do.
      const gap = answer.known ? null : isBelowProof && !this.live && this.coverage !== "part" ? "ending" : this.coverage;
      return { ...answer, gap };
    });
  }

  /** Its moves are as they lie on the board. */
  answerIn(position, { positions, samples }) {
    const { key, onto } = this.rules.identify(position);
    const answer = position.passes > 1 ? undefined : positions[key];
    const named = (text) => text.replace(/\{(-?\d+)\}/g, (_, move) => this.rules.name(actualMoves(onto, +move)[0]));
    const rows = (answer?.rows ?? []).map((row) => {
      const moves = actualMoves(onto, row.move);
      return { marks: [], label: "", detail: "", lean: 0, others: 0, played: false, ...row, move: moves[0], moves };
    });
    const column = (index) => {
      const [heading, meaning, ...captions] = this.columns[index].map((text) => text.replaceAll("{mover}", COLOURS[position.toMove]));
      return { heading, meaning, captions };
    };
    return {
      known: Boolean(answer),
      finished: position.passes > 1 || Boolean(answer?.finished),
      why: named(answer?.why ?? ""),
      replies: named(answer?.replies ?? ""),
      games: answer?.games ?? 0,
      proof: answer?.proof ?? null,
      advice: answer?.advice ?? "",
      rows,
      pick: rows.find((row) => row.played),
      columns: (answer?.columns ?? []).map(column),
      leading: answer?.leading ?? 0,
      basis: answer?.basis === undefined ? null : column(answer.basis),
      charts: (answer?.charts ?? []).map((chart) => ({ ...chart, title: named(chart.title) })),
      sample: answer?.sample === undefined ? null : samples[answer.sample],
    };
  }
}

/** Whether the book itself would play `move`, by its answer in the position before. */
const follows = (answer, move) => answer.rows.some((row) => row.played && row.moves.includes(move));
