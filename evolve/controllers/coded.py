"""What the controllers that spike share: their codes, their sizes and their pictures."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...sim.backend import Backend
from ...sim.networks.codes import CodedDrivers
from ...sim.worlds.loop import Ports, Values
from ..exhibits import Exhibit
from ..genomes.encoding import Genomes
from .anatomy import count_parts
from .controller import Controller
from .spike_settings import CodedSettings

_MOST_TICKS_DRAWN = 800


class CodedController(Controller):
    def __init__(self, ports: Ports, settings: CodedSettings) -> None:
        super().__init__(ports, settings)
        self.coding = settings.coding(ports)
        self.is_noisy = settings.code_in == "random"
        self.neurons = self.coding.outputs + settings.hidden

    @abstractmethod
    def drivers(
        self,
        genomes: Genomes,
        owners: NDArray[np.intp],
        seeds: NDArray[np.int64],
        backend: Backend | None,
    ) -> CodedDrivers: ...

    @abstractmethod
    def live_weights(self, genomes: Genomes) -> NDArray[Any]:
        """Return (networks, sources, neurons), with 0 for each synapse that cannot matter."""

    def count(self, genomes: Genomes) -> NDArray[np.int64]:
        return count_parts(self.live_weights(genomes) != 0, self.coding.outputs)

    def exhibits(self, genome: Genomes, senses: Values, seed: int) -> list[Exhibit]:
        from .pictures import draw_network, draw_raster

        coding, weights = self.coding, self.live_weights(genome[None])[0]
        names = [
            *coding.output_names,
            *map("neuron {}".format, range(coding.outputs, self.neurons)),
        ]
        drivers = self.drivers(genome[None], np.zeros(1, np.intp), np.array([seed]), None)
        trains = []
        for values in senses[: max(1, _MOST_TICKS_DRAWN // coding.ticks)]:
            drivers.step(values[None], np.ones(1, np.bool_))
            sides = (drivers.stimuli, coding.inputs), (drivers.responses, self.neurons)
            trains.append(np.hstack([np.unpackbits(s[0], 1, n, "little") for s, n in sides]))
        return [
            draw_network(coding.input_names, names, weights, coding.outputs),
            draw_raster([*coding.input_names, *names], np.vstack(trains) == 1, coding.inputs),
        ]
