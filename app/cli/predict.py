"""The ``predict`` command."""

import re
from argparse import Namespace

import evohw

from .console import Console
from .parser import Commands, add_command


def add_to(commands: Commands) -> None:
    summary = "print the class that a run of classify gives each row of a file, as CSV"
    predict = add_command(commands, "predict", summary, _predict)
    predict.add_argument("run", metavar="RUN", help="the run's folder")
    predict.add_argument("file", metavar="FILE", help="a CSV file with the table's columns")


def _predict(options: Namespace, console: Console) -> int:
    from ..base.sheets import Sheet

    classes = evohw.load(options.run).predict(options.file)
    # As text, a class such as -1 would be marked as no formula.
    cells = {
        name: int(name) if re.fullmatch(r"-[1-9][0-9]{0,17}", name) else name for name in {*classes}
    }
    sheet = Sheet(["row", "class"], [(row, cells[name]) for row, name in enumerate(classes, 1)])
    console.result(sheet.as_csv().removesuffix("\n"), {"classes": classes})
    return 0
