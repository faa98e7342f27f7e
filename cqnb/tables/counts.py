"""Whether a row is one case or many: which column holds counts, if any."""

import math
import re
from collections.abc import Hashable, Sequence
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from cqnb.arrays import Floats, Indices
from cqnb.errors import CqnbError, LimitError
from cqnb.tables.cells import is_blank, is_numeric, parse, spellings
from cqnb.tables.columns import FEW_LEVELS
from cqnb.tables.names import fold, label_of

Counts: TypeAlias = Hashable | Literal[False] | None

MAX_CASES = 10**9
_COUNT = re.compile(r"counts?|n|freq|frequency")
_TALLY = re.compile(r"size|len|0")  # what pandas and polars call the counts of a group
_SHARE = re.compile(r"(.*[\W_])?(percent(age)?|pct|perc|prop(ortion)?|share|prob(ability)?)|.*%.*")
_COUNT_LIKE = re.compile(
    r"(.*[\W_])?(counts?|n|freq|total|cases|num|number|nobs|tally|weights?)([\W_].*)?"
)
_HINTED = re.compile("|".join(hint.pattern for hint in (_COUNT, _COUNT_LIKE, _TALLY, _SHARE)))
_ROW_NUMBER = re.compile(r"|index|level_\d|unnamed: \d+|\.\.\.1|row(names?|[ _]?n[a-z]*)?")
_IDENTIFIER = re.compile(r"(.*[\W_])?id")
_MAX_JOINED = 10  # tables of counts that can be told from cases by their rows alone
_MAX_GROUPINGS = 3  # spare columns that a count with an unknown name is tried against


def find_counts(frame: pd.DataFrame, used: Sequence[Hashable], counts: Counts) -> Hashable | None:
    """The label of the column of counts. ``used`` are the columns that the analysis reads."""
    if counts is False:
        return None
    if counts is True:
        raise CqnbError("counts= takes the name of a column, or False for one case a row.")
    if counts is not None:
        if (label := label_of(frame, counts)) in used:
            raise CqnbError(f"Column {label!r} cannot be both the counts and a variable.")
        return label
    names = {label: fold(label) for label in frame.columns.tolist() if label not in used}
    spare = [label for label, name in names.items() if not _ROW_NUMBER.fullmatch(name)]
    if not spare or not used or frame.empty:
        return None
    if len(spare) > _MAX_GROUPINGS + 1 and not any(map(_HINTED.fullmatch, names.values())):
        return None
    return _CountFinder(frame, list(used), spare).counts()


def read_counts(cells: pd.Series, *, whole: bool = True, of: str = "row") -> Floats:
    """Read a column of counts, which are never blank or negative."""
    counts = parse(cells)[0]
    valid = np.isfinite(counts) & (counts >= 0)
    if whole:
        valid &= counts == np.floor(counts)
    if not valid.all():
        at = int(valid.argmin())
        rule = f"Counts are {'whole numbers' if whole else 'numbers'}, at least 0."
        if of == "row":
            rule += f" If column {cells.name!r} is something else, pass counts=False."
        raise CqnbError(
            f"The count of {of} {cells.index.tolist()[at]!r} is {cells.tolist()[at]!r}. {rule}"
        )
    if counts.sum() > MAX_CASES:
        raise LimitError(f"The counts pass the limit of {MAX_CASES:,} cases. Use a sample.")
    return counts


class _CountFinder:
    """Tells a table of counts from a table of cases, by its names and by how its rows repeat."""

    def __init__(
        self, frame: pd.DataFrame, used: list[Hashable], spare: Sequence[Hashable]
    ) -> None:
        self.frame, self.used, self.spare = frame, used, spare
        self.known_codes: dict[Hashable, Indices] = {}

    def counts(self) -> Hashable | None:
        named = [label for label in self.spare if _COUNT.fullmatch(fold(label))]
        tallies = [label for label in self.spare if _TALLY.fullmatch(fold(label))]
        for label in named + tallies:
            if self.is_named_count(label) if label in named else self.is_tally(label):
                return label
        for label in self.spare:
            if label not in named and self.could_be_count(label):
                raise self.doubt(label)
        return None

    def is_named_count(self, label: Hashable) -> bool:
        """Judge a column called count, n or freq, which is ignored only if it plainly is none."""
        others = self.others(label)
        if not others and self.is_discrete():
            return True
        amounts = self.amounts(label)
        if amounts is None or (amounts == 1).all():
            return False
        rivals = [other for other in others if _COUNT.fullmatch(fold(other))]
        if not rivals and self.is_tabulation(others, amounts):
            return True
        if (
            len(others) > 1
            and any(map(self.is_identifier, others))
            and not self.is_stack(self.used)
        ):
            return False
        raise self.doubt(label)

    def is_tally(self, label: Hashable) -> bool:
        """Judge a column called size, len or 0, which holds counts only where the rows say so."""
        amounts, others = self.amounts(label), self.others(label)
        if amounts is None:
            return False
        if not others and self.is_discrete() and self.is_stack(self.used):
            return True
        if self.is_tabulation(others, amounts):
            return True
        if amounts.min() >= 1 and amounts.max() > 1 and self.is_grouped_before(label):
            raise self.doubt(label)
        return False

    def is_grouped_before(self, label: Hashable) -> bool:
        """Whether the column comes last, after distinct rows in the order that grouping gives."""
        keys = self.frame.iloc[:, :-1]
        if self.frame.columns[-1] != label or any(map(self.is_identifier, keys.columns)):
            return False
        if any(pd.api.types.infer_dtype(cells) == "mixed" for _, cells in keys.items()):
            return False  # such cells, as lists, cannot be grouped
        rows = pd.MultiIndex.from_frame(keys.astype("category"))
        return rows.is_unique and rows.is_monotonic_increasing

    def could_be_count(self, label: Hashable) -> bool:
        """Whether a column of any other name stands beside what looks like a table's cells."""
        name = fold(label)
        hinted = _HINTED.fullmatch(name)
        if not hinted and (len(self.spare) > _MAX_GROUPINGS + 1 or _IDENTIFIER.fullmatch(name)):
            return False
        amounts = self.amounts(label)
        if amounts is None or ((amounts <= 1).all() and not _SHARE.fullmatch(name)):
            return False
        others = self.others(label)
        if hinted:
            if not others and self.is_discrete():
                return name in ("len", "0") or self.is_stack(self.used)
            return self.is_grid(self.used) or self.is_tabulation(others, amounts)
        is_running = bool((np.diff(amounts) == 1).all())
        if (amounts % 1).any() or is_running or amounts.sum() < 4 * len(amounts):
            return False
        return any(
            self.is_grid(labels) and np.bincount(self.patterns(labels)).max() <= 3
            for labels in (self.used, self.used + others)
        )

    def doubt(self, label: Hashable) -> CqnbError:
        return CqnbError(
            f"Is each row one case, or as many as its {label!r} says? Pass counts={label!r} if "
            "that column counts cases, or counts=False if each row is one case."
        )

    def others(self, label: Hashable) -> list[Hashable]:
        """The other spare columns, less those that only restate the counts, such as percentages."""
        return [
            other
            for other in self.spare
            if other != label
            and not _SHARE.fullmatch(fold(other))
            and not self.restates(other, label)
        ]

    def restates(self, other: Hashable, label: Hashable) -> bool:
        first, second = self.amounts(other), self.amounts(label)
        if first is None or second is None or len(first) != len(second) or not np.ptp(second):
            return False
        return bool(np.allclose(first * second.sum(), second * first.sum(), rtol=0.01))

    def cells(self, label: Hashable) -> pd.Series:
        cells = self.frame[label]
        return cells.iloc[:, 0] if isinstance(cells, pd.DataFrame) else cells  # a repeated name

    def amounts(self, label: Hashable) -> Floats | None:
        """The column's numbers, if it mostly holds numbers and none is negative."""
        numbers, words = parse(self.cells(label))
        amounts = numbers[np.isfinite(numbers)]
        return amounts if len(amounts) > words.sum() and amounts.min() >= 0 else None

    def codes(self, label: Hashable) -> Indices:
        if label not in self.known_codes:
            cells = self.cells(label)
            codes = pd.factorize(cells)[0] if is_numeric(cells) else spellings(cells)[0]
            self.known_codes[label] = np.where(is_blank(cells), -1, codes)
        return self.known_codes[label]

    def levels(self, label: Hashable) -> int:
        return max(1, int(self.codes(label).max()) + 1)

    def repeats(self, label: Hashable) -> bool:
        """Whether the column's values recur, as those of a table's margin do."""
        return 2 * self.levels(label) <= len(self.frame)

    def is_discrete(self) -> bool:
        """Whether every column in use holds labels, or a few numbers."""

        def is_discrete(label: Hashable) -> bool:
            numbers, words = parse(self.cells(label))
            if words.any() or isinstance(self.cells(label).dtype, pd.CategoricalDtype):
                return True
            is_whole = not np.nansum(numbers % 1)
            return self.levels(label) <= FEW_LEVELS and (is_whole or self.repeats(label))

        return all(map(is_discrete, self.used))

    def is_identifier(self, label: Hashable) -> bool:
        return bool(_IDENTIFIER.fullmatch(fold(label))) and self.cells(label).dropna().is_unique

    def patterns(self, labels: list[Hashable]) -> Indices:
        """A number for each row that is not blank, equal where rows agree in these columns."""
        patterns = np.zeros(len(self.frame), dtype=np.intp)
        for label in labels:
            patterns = pd.factorize(patterns * (self.levels(label) + 1) + self.codes(label) + 1)[0]
        filled = np.any([self.codes(label) >= 0 for label in labels], axis=0)
        return pd.factorize(patterns[filled] if filled.any() else patterns)[0]

    def is_stack(self, labels: list[Hashable]) -> bool:
        """Whether each pattern is listed once, in one table or in several that were joined."""
        patterns = self.patterns(labels)
        repeats = np.bincount(patterns)
        if repeats.max() > _MAX_JOINED or repeats.min() == repeats.max():
            return bool(repeats.max() <= _MAX_JOINED)
        shortest = max(2, (patterns.max() + 1) / 2)
        listed: set[int] = set()
        tables = 1
        for pattern in patterns.tolist():
            if pattern in listed:
                if len(listed) < shortest:
                    return False
                listed, tables = set(), tables + 1
            listed.add(pattern)
        return bool(tables == repeats.max())

    def is_grid(self, labels: list[Hashable], filled: float = 0.7) -> bool:
        """Whether the rows list much of all the combinations of these columns' values."""
        if not all(map(self.repeats, labels)):
            return False
        cells = math.prod(map(self.levels, labels))
        return int(self.patterns(labels).max()) + 1 >= filled * cells and self.is_stack(labels)

    def is_tabulation(self, others: list[Hashable], amounts: Floats) -> bool:
        """Whether counting cases by the columns in use, and the others, would give such a table."""
        labels = self.used + others
        if self.is_grid(labels, filled=0.25):
            return True
        # Where most combinations have no case, most of the others have one.
        is_sparse = amounts.min() == 1 and (amounts == 1).mean() > 0.5
        return bool(is_sparse and all(map(self.repeats, labels)) and self.is_stack(labels))
