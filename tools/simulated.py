"""A simulated pair of engines whose true winning chances are known in every position.

Each position has a dozen playable moves of hidden quality. A player sees that quality through
its own fixed bias, and picks at random among what looks good. The engine's chance of winning
is a martingale under both players' own play, so with no book it scores exactly 0.5, and the
true score of any book is a finite sum.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from autobook.book.analysis import Weights
from autobook.book.records import WIN_RATES
from autobook.book.repertoire import Repertoire
from autobook.book.settings import Settings
from autobook.engines.candidates import RANK_DECAY, SAMPLES
from autobook.go.grid import BLACK, WHITE, Line, narrow, preimage
from autobook.play.lineup import Outcome, Pairing
from autobook.play.scoring import Verdict

SETTINGS = Settings(size=9, depth=20)
#: Moves after this many no longer change the chances.
HORIZON = 14
MOVES = 12
#: What a move outside the playable dozen costs, in standard deviations of quality.
BLUNDER = 2.0


@dataclass(frozen=True)
class Style:
    #: The standard deviation of move quality, in win rate near 0.5.
    spread: float = 0.07
    #: Higher is more random. At 0.5 a player's favourite move gets about half of its games.
    engine_temperature: float = 0.5
    opponent_temperature: float = 0.5


class Spot(NamedTuple):
    quality: Weights
    #: For the engine, then the opponent.
    policies: tuple[Weights, Weights]


class World:
    """Also serves as the runner on which the build's games are played."""

    def __init__(self, seed: int, style: Style) -> None:
        self._seed, self._style = seed, style
        self._spots: dict[Line, Spot] = {}
        self._rng = Random(seed)
        self._centre = [p for p in SETTINGS.grid.points if SETTINGS.grid.height(p) >= 2]

    def _spot(self, line: Line) -> Spot:
        if line not in self._spots:
            rng, style = Random(hash((self._seed, line))), self._style
            onto = [s for s in SETTINGS.symmetries if all(s[move] == move for move in line)]
            free = sorted({narrow(onto, point)[0] for point in self._centre if point not in line})
            quality = {move: rng.gauss(0, 1) for move in rng.sample(free, min(MOVES, len(free)))}

            def policy(temperature: float) -> Weights:
                seen = {move: 0.5 * q + 0.87 * rng.gauss(0, 1) for move, q in quality.items()}
                weights = {move: math.exp(value / temperature) for move, value in seen.items()}
                total = sum(weights.values())
                return {move: weight / total for move, weight in weights.items()}

            policies = policy(style.engine_temperature), policy(style.opponent_temperature)
            self._spots[line] = Spot(quality, policies)
        return self._spots[line]

    def _after(self, line: Line, move: int, engine: int, chance: float) -> float:
        if len(line) >= HORIZON:
            return chance
        spot, theirs = self._spot(line), len(line) % 2 != engine
        usual = sum(p * spot.quality[m] for m, p in spot.policies[theirs].items())
        gain = (spot.quality.get(move, -BLUNDER) - usual) * self._style.spread
        return min(1, max(0, chance + (-gain if theirs else gain) * 4 * chance * (1 - chance)))

    def _chance(self, line: Line, engine: int) -> float:
        chance = 0.5
        for ply, move in enumerate(line):
            chance = self._after(line[:ply], move, engine, chance)
        return chance

    def _oriented(self, moves: Line, weights: Weights) -> Weights:
        line = SETTINGS.canonical(moves)
        onto = next(s for s in SETTINGS.symmetries if tuple(s[m] for m in moves) == line)
        return {preimage(onto, move): weight for move, weight in weights.items()}

    def reply(self, pairing: Pairing, moves: Line, times: object = None) -> tuple[int, float]:
        theirs = pairing.players[len(moves) % 2] != 0
        policy = self._oriented(moves, self._spot(SETTINGS.canonical(moves)).policies[theirs])
        game = SETTINGS.game(moves)
        legal = {move: weight for move, weight in policy.items() if game.allows(move)}
        return self._rng.choices(list(legal), list(legal.values()))[0], 0.0

    def evaluate(self, pairing: Pairing, moves: Line, source: str) -> Weights:
        line = SETTINGS.canonical(moves)
        spot, rng = self._spot(line), self._rng
        if source == WIN_RATES:
            # As pachi-evaluate: every move, in the engine's own view, as noisy as one search.
            liking = spot.policies[0]
            top, scale = max(liking.values()), self._style.engine_temperature * self._style.spread
            rates = {move: 0.3 for move in SETTINGS.grid.points if move not in line}
            rates = {SETTINGS.canonical((*line, move))[-1]: rate for move, rate in rates.items()}
            rates |= {m: 0.55 + scale * math.log(p / top) for m, p in liking.items()}
            weights = {move: rate + rng.gauss(0, 1.28 * scale) for move, rate in rates.items()}
        else:
            # As gogui-best_moves, a few times over: each search ranks five moves, with noise.
            weights = defaultdict(float)
            for _ in range(SAMPLES):
                seen = {move: p / rng.expovariate(1) for move, p in spot.policies[0].items()}
                for rank, move in enumerate(sorted(seen, key=lambda m: -seen[m])[:5]):
                    weights[move] += RANK_DECAY**rank
        game = SETTINGS.game(moves)
        return {m: w for m, w in self._oriented(moves, weights).items() if game.allows(m)}

    def finish(self, pairing: Pairing, moves: Line, *_: object) -> Outcome:
        engine = pairing.players.index(0)
        # A few more moves give the tree its next nodes; the martingale accounts for the rest.
        for _ in range(min(4, SETTINGS.depth - len(moves))):
            moves = (*moves, self.reply(pairing, moves)[0])
        won = self._rng.random() < self._chance(SETTINGS.canonical(moves), engine)
        verdict = Verdict("BW"[engine if won else 1 - engine] + "+R", "resignation")
        return Outcome(moves, ("simulated", "simulated"), verdict)

    def close(self) -> None:
        pass

    def true_score(self, book: Repertoire) -> float:
        """The engine's exact score with the book, over both colours."""

        def score(line: Line, engine: int, chance: float) -> float:
            if len(line) >= HORIZON:
                return chance
            if len(line) % 2 != engine:
                options = self._spot(line).policies[1]
            elif not (moves := book.replies(game := SETTINGS.game(line))):
                return chance
            else:
                weights = book.entry(game.position.key).weights or (1.0,)
                options = {
                    SETTINGS.canonical((*line, move))[-1]: weight / sum(weights)
                    for move, weight in zip(moves, weights, strict=False)
                }
            game = SETTINGS.game(line)
            return sum(
                p * score((*line, m), engine, self._after(line, m, engine, chance))
                if game.allows(m) else p * chance
                for m, p in options.items()
            )  # fmt: skip

        return (score((), BLACK, 0.5) + score((), WHITE, 0.5)) / 2
