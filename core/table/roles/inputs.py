"""The default inputs for a target: every column that neither keeps the books nor gives the target away."""

from collections.abc import Sequence

import numpy as np

from formulafit.core.table.names import header_words
from formulafit.core.table.roles.bookkeeping import Role, bookkeeping
from formulafit.core.table.roles.leaks import correlation, follows_from, replicates
from formulafit.core.table.table import DataTable
from formulafit.core.table.vocabulary import UNNAMED

# An identifier of shuffled rows is not so closely correlated with their results.
_TELLING = 0.6


def _is_symbol(table: DataTable, header: str, target: str) -> bool:
    """Whether a short name, such as sn or ID, stands for a quantity: a normal stress, or an inner diameter."""
    if len(header_words(header)) > 2 or table.columns[header].is_text or table.columns[target].is_text:
        return False
    return bool((np.diff(table[header]) < 0).any()) and abs(correlation(table[header], table[target])) > _TELLING


def default_inputs(
    table: DataTable, target: str, candidates: Sequence[str], other_targets: Sequence[str] = ()
) -> tuple[list[str], dict[str, Role]]:
    """The inputs among `candidates`, and what each of the others is."""
    table = table.take(table.columns[target].present)
    roles = {header: role for header, role in bookkeeping(table).items() if header in candidates}
    roles = {h: role for h, role in roles.items() if role != Role.IDENTIFIER or not _is_symbol(table, h, target)}
    inputs = [header for header in candidates if header not in roles]
    for name in (name for name in (*other_targets, target) if not table.columns[name].is_text):
        derived = [header for header in inputs if follows_from(table.columns[header], table.columns[name])]
        if len(derived) < len(inputs):
            roles |= dict.fromkeys(derived, Role.FROM_TARGET if name == target else Role.FROM_OTHER_TARGET)
    inputs = [header for header in inputs if header not in roles]
    if len(averaged := replicates(table, target, inputs)) < len(inputs):
        roles |= dict.fromkeys(averaged, Role.REPLICATES)
    if not inputs:
        # 1, 2, 3... under no telling name is the variable itself when nothing else could be.
        for header in [h for h in roles if roles[h] == Role.ROW_NUMBERS and UNNAMED.fullmatch(header_words(h))][-1:]:
            del roles[header]
    return [header for header in candidates if header not in roles], roles
