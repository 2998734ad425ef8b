"""The controller ``age``: a network that a string of letters spells."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from ...base.errors import InputError
from ...sim.networks.wired import Ints
from ...sim.worlds.loop import Ports
from ..genomes.age.spelling import SpeltNetworks
from ..genomes.encoding import Genomes
from .wired import WiredController, WiredSettings

# Every output is aligned with every input.
_MOST_PAIRS = 1 << 14


class AgeSettings(WiredSettings, frozen=True):
    most_hidden: Annotated[int, Meta(ge=0, le=64)] = 4


class AgeController(WiredController):
    Settings: ClassVar = AgeSettings
    encoding: SpeltNetworks
    usual_search, insists = "ga", True
    search_defaults: Mapping[str, Mapping[str, Any]] = {
        "ga": {"tournament": 4, "crossover_rate": 0.2, "mutation_chance": 1.0}
    }

    def __init__(self, ports: Ports, settings: AgeSettings) -> None:
        super().__init__(ports, settings)
        sensors, motors, hidden = len(ports.sensors), len(ports.motors), settings.most_hidden
        if (pairs := (sensors + 1 + motors + hidden) * (motors + hidden)) > _MOST_PAIRS:
            raise InputError(
                f"age would align {pairs:,} pairs of terminals, over the limit of {_MOST_PAIRS:,}; "
                "use fewer sensors, or lower controller.most_hidden"
            )
        self.encoding = SpeltNetworks(sensors, motors, hidden, recurrent=bool(settings.recurrent))

    def links(self, genomes: Genomes) -> Ints:
        return self.encoding.links(genomes)
