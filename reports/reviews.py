"""What plugins found out about each model, such as its audit: a summary beside it, and the whole at the end."""

from collections.abc import Iterator, Sequence

from formulafit.core.wording.symbols import symbol
from formulafit.core.wording.tabular import Cell, Table
from formulafit.reports.blocks import Block, Bullets, Heading, captioned, text
from formulafit.reports.findings import Entry, Findings


def review_summaries(entry: Entry, findings: Findings) -> Iterator[Block]:
    for review in entry.reviews:
        yield text(f"{review.title}:")
        yield Bullets(list(map(findings.typeset, review.summary)))


def review_section(findings: Findings) -> Iterator[Block]:
    """Of the recommended model alone, as each model's fills a page."""
    if found := [review for review in findings.recommended.reviews if review.rows]:
        yield Heading(f"{' and '.join(review.title for review in found)} in full")
        if len(findings.entries) > 1:
            yield text("The other models' tables are in study.xlsx.")
    for review in found:
        yield _table(findings, review)


def review_sheets(entries: Sequence[Entry]) -> list[Table]:
    """One sheet for each kind of review, with all the models in it."""
    rows: dict[tuple[str, tuple[Cell, ...]], list[tuple[Cell, ...]]] = {}
    for entry in entries:
        for review in entry.reviews:
            rows.setdefault((review.title, tuple(review.columns)), []).extend((entry.name, *row) for row in review.rows)
    return [Table(title, (), ("Model", *columns), tuple(found)) for (title, columns), found in rows.items()]


def _table(findings: Findings, review: Table) -> Table:
    """A page has room for one column of sentences, so the later ones join the first, under their headings."""
    names, *texts = review.texts()
    ends = [sum(row[i].endswith(".") for row in texts) for i in range(len(names))]
    first = next((i for i, count in enumerate(ends) if count > len(texts) / 2), None)
    rows: list[Sequence[Cell]] = list(review.rows)
    if first is not None:
        for position, row in enumerate(texts):
            later = (f"{names[i]}: {row[i].removesuffix('.')}." for i in range(first + 1, len(names)) if row[i])
            rows[position] = [*rows[position][:first], " ".join([row[first], *later])]
        names = names[: first + 1]
    known = {column.header: symbol(column) for column in findings.recommended.model.inputs}
    rows = [[known.get(c) or findings.typeset(c) if isinstance(c, str) else c for c in row] for row in rows]
    return captioned(f"{review.title} of {findings.recommended.words}.", names, rows)
