"""The cocotb test that runs inside the simulator, and serves batches to the backend.

The simulator imports it as a top-level module, which keeps NumPy and Amaranth out of that process.
"""

import os
import pickle
import threading
from typing import Any

import cocotb
from cocotb.triggers import Timer


@cocotb.test()
async def serve_batches(bench: Any) -> None:
    """Answer each pickled list of turns with the bare responses.

    A turn is a value for the bench's ``configuration``, if it has one, and a list of bursts. A
    burst is the values for ``vectors`` and ``command``, and how many bytes of responses it gives.
    """
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    command, vectors, responses = bench.command, bench.vectors, bench.responses
    configuration = getattr(bench, "configuration", None)
    burst_bytes = len(responses) // 8
    step, turn, loaded = Timer(1, "step"), 0, None
    # A clock that is high from the start has no rising edge.
    await step
    with (
        os.fdopen(int(str(cocotb.plusargs["requests"])), "rb") as requests,
        os.fdopen(int(str(cocotb.plusargs["answers"])), "wb") as answers,
    ):
        while requests.peek():
            for config, bursts in pickle.load(requests):
                if configuration is not None:
                    configuration.value = config
                for burst, orders, answer_bytes in bursts:
                    if burst != loaded:
                        vectors.value = loaded = burst
                    turn ^= 1
                    command.value = orders | turn
                    await step
                    if answer_bytes:
                        shown = int(str(responses.value), 2).to_bytes(burst_bytes, "little")
                        answers.write(shown[:answer_bytes])
            answers.flush()


def _exit_with_parent() -> None:
    """Standard input ends when the parent does, however it dies and whatever we are busy with."""
    os.read(0, 1)
    os._exit(0)
