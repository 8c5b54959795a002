"""What adjudication saves, and how often it changes the winner.

    python -m tools.bench_adjudication GAMES A B REFEREE

Each 9x9 game is played to its end while the referee values every position. Each threshold is
then applied to the same games. The referee's time counts against the saving.
"""

import contextlib
import sys
import time

from autobook.book.settings import Settings
from autobook.engines.analyser import GtpAnalyser
from autobook.engines.player import Engine
from autobook.play.adjudication import Adjudication, Adjudicator
from autobook.play.game import play_out

RULES = [*(Adjudication(lead=lead) for lead in (10, 20, 40)), Adjudication(win_rate=0.98)]


def play(players, referee):
    """The winner, the players' seconds, and for each position its values and both times so far."""
    game, analyser, positions = referee.settings.game(), GtpAnalyser(referee), []
    playing = judging = 0.0

    def choose(player, game):
        nonlocal playing, judging
        if game.moves:
            started = time.perf_counter()
            [analysis] = analyser.analyse([(game, 1)])
            judging += time.perf_counter() - started
            positions.append((analysis, game.position.to_move, playing, judging))
        started = time.perf_counter()
        move = player.genmove(game)
        playing += time.perf_counter() - started
        return move

    return play_out(game, players, referee, choose).result[0], playing, positions, tuple(game.moves)


def report(rule, games, referee):
    ended = changed = playing = judging = 0
    for winner, seconds, positions, _ in games:
        adjudicator = Adjudicator(rule, referee)
        for analysis, mover, played, judged in positions:  # noqa: B007
            if verdict := adjudicator.judge(analysis, mover):
                ended += 1
                changed += verdict.result[0] != winner
                seconds = played
                break
        playing += seconds
        judging += judged
    whole = sum(game[1] for game in games)
    print(
        f"{rule}: ended {ended}, changed {changed} winners, saved {1 - playing / whole:.0%} of the "
        f"players' time, {1 - (playing + judging) / whole:.0%} with the referee's"
    )


def main():
    count, *commands = sys.argv[1:]
    with contextlib.ExitStack() as stack:
        first, second, referee = engines = [
            stack.enter_context(contextlib.closing(Engine(command, Settings(), 300)))
            for command in commands
        ]
        for engine in engines:
            engine.start()
        games = []
        for number in range(int(count)):
            for index, engine in enumerate(engines):
                engine.new_game(1000 * number + index + 1)
            games.append(play((second, first) if number % 2 else (first, second), referee))
    print(f"{count} games, {len({game[3] for game in games})} distinct")
    for rule in RULES:
        report(rule, games, referee)


if __name__ == "__main__":
    main()
