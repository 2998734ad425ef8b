"""What the cells of a table to classify mean: numbers in either convention, and labels."""

import contextlib
import math
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ....base.errors import InputError
from ....hdl.netlist.readers.lines import quote

MOST_CLASSES, _LARGEST = 64, 1e100
_TRUTHS = {"true": "1", "false": "0"}
_DECIMAL_COMMA = re.compile(r"(?<![^\n])(?!\s*[+-]?[1-9]\d{0,2},\d{3} *$).*,.*", re.MULTILINE)
_GAPS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-")


class NumberReader:
    """Decimals follow a point or a comma. A file must keep to one, and a comma must be clear."""

    def __init__(self, names: Sequence[str], path: Path, *, may_ignore: bool) -> None:
        self._names, self._path, self._may_ignore = names, path, may_ignore
        self._first: dict[str, tuple[int, str]] = {}
        self._is_comma_decimal = False

    def read(self, columns: Sequence[Sequence[str]], lines: Sequence[int]) -> NDArray[np.float64]:
        values = np.empty((len(lines), len(columns)))
        for place, cells in enumerate(columns):
            text = "\n".join(cells)
            for sign in (sign for sign in ".," if sign in text and sign not in self._first):
                self._first[sign] = next(p for p in zip(lines, cells, strict=True) if sign in p[1])
            if "," in text and not self._is_comma_decimal:
                self._is_comma_decimal = bool(_DECIMAL_COMMA.search(text))
            try:
                values[:, place] = text.replace(",", ".").split("\n") if "," in text else cells
            except ValueError:
                values[:, place] = [_number(cell) for cell in cells]
        for row, place in np.argwhere(~(abs(values) < _LARGEST))[:1].tolist():
            cell, name = columns[place][row].strip(), quote(self._names[place])
            fault = f"{quote(cell)} in the column {name} is no number; write a plain one"
            if cell.lower() in _GAPS:
                fault = f"the column {name} has no value here; fill it in"
                fault += ", remove the row" * self._may_ignore
            other = "add the column to classify.ignore" if self._may_ignore else "remove the row"
            raise InputError(f"{fault}, or {other}", self._path, lines[row])
        return values

    def check_separators(self) -> None:
        if "," not in self._first:
            return
        line, cell = self._first[","]
        if not self._is_comma_decimal:
            cause = f"the comma in {quote(cell)} may mark decimals or thousands"
        elif point := self._first.get("."):
            cause = f"{quote(cell)} has a comma, but {quote(point[1])} in line {point[0]} a point"
        else:
            return
        remedy = "write every number with a decimal point, and with no mark for thousands"
        raise InputError(f"{cause}; {remedy}", self._path, line)


class LabelReader:
    """It numbers the classes as they come. If some are ``known``, there may be no others."""

    def __init__(self, known: Sequence[str], path: Path) -> None:
        self.classes, self._is_closed, self._path = list(known), bool(known), path
        self._codes: dict[str, int] = {}

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> list[int]:
        for cell in dict.fromkeys(cells):
            if cell not in self._codes:
                self._codes[cell] = self._code(cell, lines[cells.index(cell)])
        return [self._codes[cell] for cell in cells]

    def _code(self, cell: str, line: int) -> int:
        name = re.sub(r"^(-?\d+)[.,]0+(e\+?0+)?$", r"\1", tidy(cell))
        if name in self.classes:
            return self.classes.index(name)
        # Single letters are often classes in both cases.
        twins = [other for other in self.classes if _bare(other) == _bare(name)]
        if not name or name in ("?", "NA", "N/A", "#N/A", "NaN", "nan"):
            fault = "the row has no label; fill it in, or remove the row"
        elif twins and len(name) > 1:
            fault = (
                f"{quote(name)} and {quote(twins[0])} may be one class; spell them alike, or apart"
            )
        elif self._is_closed:
            fault = f"no training row has the label {quote(name)}; mend it, or remove the row"
        elif len(self.classes) == MOST_CLASSES:
            fault = (
                f"there are over {MOST_CLASSES} labels; let classify.label name a column of classes"
            )
        else:
            self.classes.append(name)
            return len(self.classes) - 1
        raise InputError(fault, self._path, line)


def tidy(name: str) -> str:
    """Return a name without the differences that nobody sees."""
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", name).split())))


def _bare(name: str) -> str:
    return name.casefold().rstrip(".")


def _number(cell: str) -> float:
    word = tidy(cell).lower().replace("\u2212", "-").replace(",", ".")
    with contextlib.suppress(ValueError):
        return float(_TRUTHS.get(word, word))
    return math.nan
