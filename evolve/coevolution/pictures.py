"""Whether two populations have made progress, or only gone round in circles."""

import numpy as np

from ..exhibits import Exhibit, Grid, Plot, Series, Style, listed
from .contest import SIDES
from .tournament import Tournament

_STYLES: dict[str, Style] = {"best": "line", "mean": "dashed"}


def draw_progress(
    names: list[str], master: Tournament, history: dict[str, list[float]]
) -> list[Exhibit]:
    at = master.entrants + 1
    half = (at[1] - at[0] if len(at) > 1 else 1) / 2
    edges = float(at[0] - half), float(at[-1] + half)
    ciao = Grid(
        "CIAO plot: each champion against every opposing one",
        list(map(listed, np.round(master.results, 3))),
        f"the {names[0]}'s score",
        edges + edges,
        f"the {names[1]}'s generation",
        f"the {names[0]}'s generation",
    )
    curves = [Series.of(names[side], at, master.means(side)) for side in SIDES]
    fitnesses = [
        Series.of(f"{name}, {which}", history["generation"], history[f"{name}_{which}"], style)
        for name in names
        for which, style in _STYLES.items()
    ]
    return [
        ciao,
        Plot("Master tournament", curves, "generation", "mean against all opposing champions"),
        Plot("Fitness against each generation's opponents", fitnesses, "generation", "fitness"),
    ]
