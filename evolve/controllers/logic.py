"""What the controllers share that are a small fabric of logic, with a genome of bits."""

from abc import abstractmethod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...hdl.netlist.writers.names import plain_name
from ...sim.backend import Backend, Bytes
from ...sim.episodes import Episodes
from ...sim.fast import FastBackend
from ...sim.worlds.loop import Values
from ..genome import GENOME_FILES
from ..genomes.encoding import Genomes
from .configured import ConfiguredController


class Pooling:
    """Where sensors are more than a fabric has room for, neighbours give their highest reading."""

    def __init__(self, sensors: tuple[str, ...], room: int) -> None:
        groups = np.array_split(np.arange(len(sensors)), min(room, len(sensors)))
        self._firsts = np.array([group[0] for group in groups])
        self.names = [
            sensors[g[0]] if len(g) == 1 else f"max({sensors[g[0]]} to {sensors[g[-1]]})"
            for g in groups
        ]

    def __call__(self, senses: Values) -> Values:
        if senses.shape[1] == len(self._firsts):
            return senses
        return np.maximum.reduceat(senses, self._firsts, axis=1)


class LogicController(ConfiguredController):
    formats = (".v", *GENOME_FILES)

    @abstractmethod
    def verilog(self, config: Bytes, name: str) -> str: ...

    def describe_ranges(self) -> list[str]:
        """Say how to scale the sensors that have units of their own."""
        ranges = zip(self.ports.sensors, self.ports.ranges or (), strict=False)
        return [
            f"{name} reads 0 at {low:.12g} and 1 at {high:.12g}" for name, (low, high) in ranges
        ]

    def episodes(
        self, genomes: Genomes, owners: NDArray[np.intp], backend: Backend | None
    ) -> Episodes:
        return (backend or FastBackend(self.fabric)).open_episodes(self.configs(genomes), owners)

    def render(self, genome: Genomes, path: Path) -> str | bytes:
        if path.suffix.lower() == ".v":
            return self.verilog(self.configs(genome[None])[0], plain_name(path.stem))
        return super().render(genome, path)
