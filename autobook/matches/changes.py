"""Telling whether a match's earlier games were played by the engines that are here now.

An engine's fingerprint covers the files that its command names. A change elsewhere, as in a
remote engine, shows only in its moves or in its score.
"""

import threading
from collections.abc import Sequence

from autobook.book.analysis import Identity
from autobook.errors import EngineError, StoppedError
from autobook.matches.folder import GameResult
from autobook.matches.summary import sample_of
from autobook.play.lineup import GameRunner, Pairing
from autobook.rating.scores import standard_difference

#: Each player is asked for its share of the first moves of so many recorded games.
REPLAYED_GAMES, REPLAYED_MOVES = 4, 16
#: It has changed if it leaves so many of them, at the same moves in so many replays.
LEAST_DEPARTURES, REPLAYS = 2, 5
#: An engine that is seeded by the clock repeats itself within this time.
CLOCK_TICK_SECONDS = 1.0
#: Scores that are further apart, in standard errors, are not one engine's. 1 in 2,000 by chance.
MOST_DIFFERENCE = 3.5
#: New games of a pairing that has none left to play, so that its score can be compared too.
CHECKING_GAMES = 30

#: The ply at which an engine left a recorded game, and its move there.
Departure = tuple[int, int] | None


def identify(players: Sequence[Identity], referee: Identity | None) -> dict[str, str]:
    """By role, what must be equal for an engine to be the same."""
    engines = {f"engine {number}": each for number, each in enumerate(players, 1)}
    if referee:
        engines["the referee"] = referee
    return {role: f"{each.title} ({each.fingerprint})" for role, each in engines.items()}


def plays_differently(
    runner: GameRunner, player: int, results: Sequence[GameResult], stop: threading.Event
) -> bool:
    """Whether the player repeats its moves under a seed, but no longer the recorded ones.

    One that is unchanged needs one replay, and one that varies its moves a few questions.
    """
    games = [
        game
        for game in results
        if game.searched and player in game.matchup.by_colour(0) and not game.matchup.charged
    ][-REPLAYED_GAMES:]
    try:
        departures = [_replay(runner, player, game) for game in games]
        if sum(each is not None for each in departures) < LEAST_DEPARTURES:
            return False
        for replay in range(2, REPLAYS + 1):
            if replay == REPLAYS:
                # The last has new processes and a later time, in case either is the seed.
                runner.close()
                if stop.wait(CLOCK_TICK_SECONDS):
                    raise StoppedError("stopped")
            for game, departure in zip(games, departures, strict=True):
                if _replay(runner, player, game) != departure:
                    return False
    except EngineError:
        # The match's own games deal with an engine that fails.
        return False
    return True


def _replay(runner: GameRunner, player: int, game: GameResult) -> Departure:
    pairing = Pairing(game.matchup.by_colour(game.number), game.seed)
    for ply in game.searched[pairing.players.index(player)]:
        if (move := runner.reply(pairing, game.moves[:ply])) != game.moves[ply]:
            return ply, move
    return None


def contradicted(results: Sequence[GameResult]) -> list[GameResult]:
    """The games before the last sitting since which some pairing has plainly scored otherwise."""
    pairings = {result.pairing for result in results}
    for sitting in sorted({result.sitting for result in results})[:0:-1]:
        earlier = [result for result in results if result.sitting < sitting]
        later = [result for result in results if result.sitting >= sitting]
        for pairing in pairings:
            samples = (
                sample_of(r for r in each if r.pairing == pairing) for each in (earlier, later)
            )
            if standard_difference(*samples) > MOST_DIFFERENCE:
                return earlier
    return []
