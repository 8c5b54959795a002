"""`sources`: the authors of a book's evidence, and what each has given."""

from autobook.book.records import Role, Source
from autobook.formats.text_table import aligned
from autobook.model.overview import Overview
from autobook.model.weighting import Weighting


class SourceReport:
    def __init__(self, source: Source, overview: Overview, weighting: Weighting) -> None:
        given = overview.contribution(source.id)
        self.id, self.role, self.name = source.id, source.role, source.name
        self.version, self.label = source.version, source.label
        self.games, self.opinions = given.games, given.opinions
        self.values, self.replies = given.values, given.replies
        self.retired = source.id in weighting.sources.retired
        self.standing = _standing(source, weighting)

    def as_json(self) -> dict[str, object]:
        return vars(self)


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
    reports = [SourceReport(source, overview, weighting) for source in overview.sources.values()]
    order = {role.value: rank for rank, role in enumerate(Role)}
    return sorted(reports, key=lambda r: (order.get(r.role, len(order)), -r.games, r.id))


def as_text(reports: list[SourceReport]) -> str:
    rows = [["Id", "Role", "Name", "Label", "Games", "Opinions", "Values", "Replies", ""]]
    for each in reports:
        counts = (f"{n:,}" for n in (each.games, each.opinions, each.values, each.replies))
        name = f"{each.name} {each.version}".strip()
        rows.append([each.id, each.role, name, each.label or "-", *counts, each.standing])
    return "".join(f"{line}\n" for line in aligned(rows, "<<<<>>>><"))
