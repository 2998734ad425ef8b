"""A contest and an experiment, resolved into a search for each side."""

import numpy as np
from msgspec.structs import replace

from ...base.errors import InputError
from ..generations.planning import Plan
from ..plugins import Plugins
from ..settings import Experiment, given_keys
from .contest import SIDES, Contest
from .pairing import most_bouts
from .settings import CoevolutionSettings

_MOST_BOUTS = 1 << 22


def plan_sides(
    contest: Contest, settings: CoevolutionSettings, experiment: Experiment, plugins: Plugins
) -> list[Plan]:
    """The keys of ``[search]`` are for both sides, but each has its own random streams."""
    refused = [f"objectives.{key}" for key in given_keys(experiment.objectives)]
    refused += ["noise.combine"] * (experiment.noise.combine == "worst")
    for key in refused + ["search.front"] * experiment.search.front:
        raise InputError(f"{key} does not fit coevolution, where the mean score counts; drop it")
    seeds = np.random.default_rng(experiment.seed or 0).integers(1 << 63, size=len(SIDES)).tolist()
    plans = [
        Plan(contest.problems[side], replace(experiment, seed=seeds[side]), plugins)
        for side in SIDES
    ]
    sizes = [sum(search.size for search in plan.islands.searches) for plan in plans]
    if (bouts := most_bouts(settings, sizes, plans[0].trials)) > _MOST_BOUTS:
        raise InputError(
            f"a generation would have {bouts:,} bouts, and the limit is {_MOST_BOUTS:,}; lower "
            "search.population or noise.trials, or change the keys of [coevolution]"
        )
    return plans
