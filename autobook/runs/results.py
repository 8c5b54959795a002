"""From a run's state to what its caller is told."""

from autobook.book.analysis import Identity
from autobook.engines.spec import EngineSpec
from autobook.runs.budget import Budget, seconds_for_enough_games
from autobook.runs.folder import REPORT
from autobook.runs.gain import Gain
from autobook.runs.result import (
    Growth,
    Measurement,
    Opponent,
    OpponentResult,
    RunResult,
    Tryout,
)
from autobook.runs.stages import Stages
from autobook.runs.usage import usage


def _name(spec: EngineSpec, identity: Identity, others: list[Identity]) -> str:
    namesakes = [each for each in others if each.title == identity.title]
    if spec.label or len(namesakes) > 1:
        return f"{identity.title} [{identity.label}]"
    return identity.title


def tryout_of(stages: Stages) -> Tryout:
    config, state, roster = stages.config, stages.state, stages.roster
    engine, *others = roster.players
    opponents, advisor = [], None
    if config.advisor and roster.advisor:
        advisor = _name(config.advisor, roster.advisor, [])
    for index, spec in enumerate(config.all_opponents):
        baseline, game_seconds = state.baselines[index], state.costs.games[index] * stages.workers
        assert baseline
        name, in_build = _name(spec, others[index], others), index < len(config.opponents)
        opponents.append(Opponent(name, in_build, game_seconds, baseline))
    return Tryout(
        settings=stages.settings,
        engine=_name(config.engine, engine, []),
        advisor=advisor,
        has_values=(roster.advisor or engine).gives_values,
        opponents=tuple(opponents),
        workers=stages.workers,
        seconds=stages.seconds,
        budget=Budget.of(stages.seconds, state.costs),
        seconds_needed=seconds_for_enough_games(state.costs),
        clock=str(config.clock) if config.clock else None,
    )


def result_of(stages: Stages) -> RunResult:
    config, state, folder = stages.config, stages.state, stages.folder.path
    tryout, exports, final = tryout_of(stages), state.exports, state.stages[-1]
    assert exports
    fbook, explorer = (
        folder / name if name else None for name in (exports.fbook, exports.explorer)
    )
    rows = zip(tryout.opponents, exports.met, final.performances, strict=True)
    ways = usage(config.engine, stages.roster.players[0].name, config.book, fbook)
    return RunResult(
        tryout=tryout,
        seconds=state.spent,
        games=exports.games,
        values=exports.values,
        solved=exports.solved,
        measurements=tuple(Measurement.of(stage, state) for stage in state.stages),
        opponents=tuple(
            OpponentResult(
                opponent.name, met, played.book_moves if played else None,
                Gain.of([played], [opponent.baseline]),
            )
            for opponent, met, played in rows
        ),
        growth=Growth.of(state.stages),
        lines=tuple(exports.lines),
        usage=ways if final.positions else (),
        warnings=tuple(exports.warnings),
        book=config.book,
        report=folder / REPORT,
        fbook=fbook,
        explorer=explorer,
    )  # fmt: skip
