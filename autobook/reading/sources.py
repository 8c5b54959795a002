"""`sources`: the authors of a book's evidence, and what each has given."""

from dataclasses import asdict, dataclass

from autobook.book.records import Role, Source
from autobook.formats.text_table import aligned
from autobook.model.overview import Overview
from autobook.model.weighting import Weighting


@dataclass(frozen=True)
class SourceReport:
    id: str
    role: str
    name: str
    version: str
    label: str
    games: int
    opinions: int
    values: int
    replies: int
    retired: bool
    #: For engines `current` or `prior`; for advisors `in use`, `trusted` or `rejected`.
    standing: str

    def as_json(self) -> dict[str, object]:
        return asdict(self)


def _standing(source: Source, weighting: Weighting) -> str:
    if source.id in weighting.sources.retired:
        return "retired"
    if source.role == Role.ENGINE:
        return "prior" if weighting.sources.is_former_engine(source.id) else "current"
    if source.role != Role.ADVISOR:
        return ""
    if source.id == weighting.advisor and weighting.is_misled:
        return "rejected"
    return "trusted" if source.id in weighting.sources.vouched else "in use"


def source_reports(overview: Overview, weighting: Weighting) -> list[SourceReport]:
    reports = []
    for source in overview.sources.values():
        given = overview.contribution(source.id)
        reports.append(
            SourceReport(
                source.id, source.role, source.name, source.version, source.label,
                given.games, given.opinions, given.values, given.replies,
                source.id in weighting.sources.retired, _standing(source, weighting),
            )
        )  # fmt: skip
    order = {role.value: rank for rank, role in enumerate(Role)}
    return sorted(reports, key=lambda r: (order.get(r.role, len(order)), -r.games, r.id))


def as_text(reports: list[SourceReport]) -> str:
    rows = [["Id", "Role", "Name", "Label", "Games", "Opinions", "Values", "Replies", ""]]
    for each in reports:
        counts = (f"{n:,}" for n in (each.games, each.opinions, each.values, each.replies))
        name = f"{each.name} {each.version}".strip()
        rows.append([each.id, each.role, name, each.label or "-", *counts, each.standing])
    return "".join(f"{line}\n" for line in aligned(rows, "<<<<>>>><"))
