"""Several boards that hold one fabric, and share each batch."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from numpy.typing import NDArray

from ..sim.backend import Backend, Bytes, Scoring
from ..sim.episodes import Episodes
from ..sim.swapping import blank_responses, check_mask, open_episodes
from .errors import BoardError


class BoardFarm(Backend):
    """The share of a board that fails goes to the others. It does not close the boards."""

    def __init__(self, boards: Sequence[Backend]) -> None:
        super().__init__(boards[0].fabric)
        self.boards = list(boards)
        self._threads = ThreadPoolExecutor(len(boards), "evohw")

    def count_errors(self, configs: Bytes, scoring: Scoring) -> NDArray[np.int64]:
        errors = np.zeros(len(configs), np.int64)

        def count(board: Backend, share: NDArray[np.intp]) -> None:
            errors[share] = board.count_errors(configs[share], scoring)

        self._share_out(len(configs), count)
        return errors

    def open_episodes(self, configs: Bytes, owners: NDArray[np.int64]) -> Episodes:
        return _FarmEpisodes(self, *self._checked_episodes(configs, owners))

    def close(self) -> None:
        self._threads.shutdown()

    def _respond(self, configs: Bytes, stimuli: Bytes, responses: Bytes) -> None:
        def respond(board: Backend, share: NDArray[np.intp]) -> None:
            responses[share] = board.respond(configs[share], stimuli)

        self._share_out(len(configs), respond)

    def _share_out(self, count: int, job: Callable[[Backend, NDArray[np.intp]], None]) -> None:
        left = np.arange(count)
        while len(left):
            shares = zip(self.boards, np.array_split(left, len(self.boards)), strict=True)
            started = [(*share, self._threads.submit(job, *share)) for share in shares]
            left = left[:0]
            for board, share, future in started:
                try:
                    future.result()
                except BoardError as error:
                    self._drop(board, error)
                    left = np.concatenate([left, share])

    def _drop(self, board: Backend, error: BoardError) -> None:
        if len(self.boards) == 1:
            raise error
        self.boards.remove(board)
        logging.getLogger("evohw").warning("%s. The other boards go on.", error)


class _FarmEpisodes(Episodes):
    """A board keeps its share of the episodes while it lasts, and so their configurations too."""

    def __init__(self, farm: BoardFarm, configs: Bytes, owners: NDArray[np.int64]) -> None:
        self._farm, self._count = farm, len(owners)
        self._shares = np.array_split(np.arange(len(owners)), len(farm.boards))
        self._parts = [
            open_episodes(board, configs, owners[share])
            for board, share in zip(farm.boards, self._shares, strict=True)
        ]

    def reset(self, which: NDArray[np.bool_]) -> None:
        check_mask("which", which, self._count)
        for part, share in zip(self._parts, self._shares, strict=True):
            part.reset(which[share])

    def step(self, stimuli: Bytes, running: NDArray[np.bool_]) -> Bytes:
        farm = self._farm
        responses = blank_responses(farm, stimuli, running, self._count)
        left, before = set(range(len(self._parts))), [part.fork() for part in self._parts]

        def step(indices: list[int]) -> None:
            for index in indices:
                share = self._shares[index]
                responses[share] = self._parts[index].step(stimuli[share], running[share])
                left.remove(index)

        try:
            while left:
                tasks = self._assign(left)
                started = [farm._threads.submit(step, indices) for indices in tasks.values()]
                wait(started)
                for board, future in zip(tasks, started, strict=True):
                    try:
                        future.result()
                    except BoardError as error:
                        farm._drop(board, error)
        except BoardError:
            # Some shares may have taken the step, which must be one that can be repeated.
            self._parts = before
            raise
        return responses

    def _assign(self, left: set[int]) -> dict[Backend, list[int]]:
        """Return each board's parts, having moved those whose board has gone."""
        boards, tasks = self._farm.boards, dict[Backend, list[int]]()
        for index in sorted(left):
            part = self._parts[index]
            if part.backend not in boards:
                used = [other.backend for other in self._parts]
                part.backend = min(boards, key=used.count)
            tasks.setdefault(part.backend, []).append(index)
        return tasks
