"""What to ask the advisor and the engine next. It may be stopped at any moment."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from autobook.auditing.attack import confirming
from autobook.auditing.judging import Case, longer_looks
from autobook.auditing.survey import (
    LONG_LOOK,
    OWN_MOVES,
    Look,
    Looks,
    Subject,
    Survey,
    SurveyNode,
    Task,
    Waypoint,
)
from autobook.book.analysis import Weights
from autobook.go.grid import PASS

#: Of the advisor's effort. What a task cannot use goes to the others.
SURVEY, SUSPECTS, HOLES, ATTACK = 0.5, 0.38, 0.06, 0.03
#: Every book ends somewhere, so only a position that so many games reach is a hole.
LEAST_HOLE = 0.005


@dataclass
class _Running:
    task: Task
    share: float
    spent: float = 0.0
    waiting: list[Look] = field(default_factory=list)

    def open_questions(self, looks: Looks) -> list[Look]:
        """It goes on as far as the answers allow."""
        while not (waiting := [each for each in self.waiting if not looks.has(each)]):
            self.waiting = next(self.task)
            if not self.waiting:
                break
        self.waiting = list({(q.place.here.key, q.effort): q for q in waiting}.values())
        return self.waiting

    @property
    def turn(self) -> float:
        return (self.spent + self.waiting[0].effort) / self.share


class Inquiry:
    def __init__(
        self, subject: Subject, looks: Looks, tolerance: float, *, has_engine: bool
    ) -> None:
        self.looks, self.tolerance, self.has_engine = looks, tolerance, has_engine
        self.survey = Survey(subject, looks)
        #: The book's moves, and the engine's where the book ends.
        self.cases: list[Case] = []
        self._tasks = [
            _Running(self._surveying(), SURVEY),
            _Running(self._holes(), HOLES),
            _Running(longer_looks(self.cases, looks, tolerance), SUSPECTS),
            *(_Running(confirming(self.survey, looks, r), ATTACK) for r in self.survey.roots),
        ]

    def catch_up(self) -> list[_Running]:
        """Take in all answers. Returns the tasks that have more to ask."""
        return [each for each in self._tasks if each.open_questions(self.looks)]

    def questions(self, most_effort: int) -> list[Look]:
        """At least one, unless nothing is left to ask. They are all for the engine, or none is."""
        if not (tasks := self.catch_up()):
            return []
        task, batch = min(tasks, key=lambda each: each.turn), list[Look]()
        for question in task.waiting:
            cost = question.effort or LONG_LOOK
            if batch and (cost > most_effort or bool(question.effort) != bool(batch[0].effort)):
                break
            batch.append(question)
            most_effort -= cost
            task.spent += cost
        return batch

    def _open_cases(self, node: SurveyNode, shares: Weights) -> None:
        for move, share in shares.items():
            if after := node.place.after(move):
                self.cases.append(case := Case(node, move, share, after, self.looks))
                case.read()

    def _surveying(self) -> Task:
        done = 0
        for questions in self.survey.task():
            for node in self.survey.checked[done:]:
                if not node.is_proven:
                    shares = {m: node.children[m][0] for m in node.plays if m in node.children}
                    self._open_cases(node, shares)
            done = len(self.survey.checked)
            yield questions

    def good_replies(self) -> Iterator[tuple[SurveyNode, int, SurveyNode]]:
        """Each likely one that the book cannot answer: where it is played, and where it leads."""
        found = set()
        for node in self.survey.nodes.values():
            for move, (_, child) in node.children.items():
                is_exit = child.is_ours and not child.plays and child.chance >= LEAST_HOLE
                if is_exit and child not in found and self._is_good(node.place, child.place):
                    found.add(child)
                    yield node, move, child

    def _is_good(self, before: Waypoint, after: Waypoint) -> bool:
        """Whether the reply between them loses no more than the tolerance."""
        theirs, ours = (self.looks.longest(each).lead for each in (before, after))
        return theirs is not None and ours is not None and theirs + ours <= self.tolerance

    def _holes(self) -> Task:
        exits, done, todo = self.survey.exits, 0, list[SurveyNode]()
        while True:
            todo += [node for node in exits[done:] if node.chance >= LEAST_HOLE]
            needs, done = {node: self._questions_at_exit(node) for node in todo}, len(exits)
            for node in (node for node in todo if not needs[node]):
                self._open_cases(node, self._own_moves(node))
            todo = [node for node in todo if needs[node]]
            yield needs[max(todo, key=lambda node: node.chance)] if todo else []

    def _own_moves(self, node: SurveyNode) -> Weights:
        own = self.looks.own_moves.get(node.place.here.key, {})
        return {move: share for move, share in own.items() if move != PASS}

    def _questions_at_exit(self, node: SurveyNode) -> list[Look]:
        """Those that are still open. Their answers may raise more."""
        place = node.place
        questions = [Look(place, 1)]
        if place.before and self._is_good(place.before, place):
            questions.append(Look(place, LONG_LOOK))
        if self.has_engine:
            questions.append(Look(place, OWN_MOVES))
            afters = filter(None, map(place.after, self._own_moves(node)))
            questions += [Look(after, 1) for after in afters]
        return [question for question in questions if not self.looks.has(question)]
