// The book's answers, from this file or from `autobook serve`. views/answers.py lays them out.

class Book {
  static async open() {
    const packed = Uint8Array.from(atob($("#data").textContent), (letter) => letter.charCodeAt(0));
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Book(await new Response(stream).json());
  }

  constructor({ board, columns, contents }) {
    Object.assign(this, contents, { rules: new Rules(board), columns });
  }

  async ask(line) {
    const moves = line.map((move) => this.rules.name(move)).join(",");
    let response, text;
    try {
      response = await fetch(`position?moves=${moves}`);
      text = await response.text();
    } catch {
      throw new Problem("autobook serve does not answer. Start it again to go on.");
    }
    if (!response.ok) throw new Problem(`autobook serve says: ${text}`);
    const { about, answers } = JSON.parse(text);
    this.about = about;
    return answers;
  }

  /** What the book says after `line`, which leads to `position`, as it lies on the board. */
  async lookUp(line, position) {
    const { key, onto } = this.rules.identify(position);
    const { positions, samples } = this.live ? await this.ask(line) : this.answers;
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

  /**
   * For each move of a line: whether the book plays it, and the book's own move.
   * The moves that it shares with the `earlier` view are not looked up again.
   */
  async review(line, path, earlier) {
    const steps = [];
    for (const [ply, move] of line.entries()) {
      if (earlier?.line[ply] !== move) earlier = null;
      if (earlier?.steps[ply]) {
        steps.push(earlier.steps[ply]);
        continue;
      }
      // Each look-up of a served book is a request, so it stops where the book must have ended.
      if (ply >= this.rules.depth && !steps.slice(-2).some((step) => step.known)) break;
      const { known, pick, rows } = await this.lookUp(line.slice(0, ply), path[ply]);
      steps.push({ known, pick, followed: rows.some((row) => row.played && row.moves.includes(move)) });
    }
    return steps;
  }
}
