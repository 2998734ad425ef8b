import json
import os
from pathlib import Path

import h5py
import nir
import numpy as np
import pytest
from nir_reference import chain, integrators, read_in_process, whole
from support import need_tool

from evohw.evolve.genome import restore_genome
from evohw.hdl.fabrics.spiking import SpikingCore
from evohw.host.virtual.chip import VirtualChip
from evohw.host.virtual.terminal import VirtualBoard
from evohw.sim.networks import nir_hdf5

ONES, FIRST = np.ones(3), whole(np.random.default_rng(0), 3, 4)
CELLS = integrators(3, 5)
GOOD = chain(FIRST, CELLS)


def test_the_command_reports_and_writes(cli):
    nir.write("net.nir", chain(FIRST, CELLS, nir.Affine(np.eye(3), ONES), CELLS))
    facts = cli("nir net.nir --dt 1 --weight-bits 4 -o n.json -o n.hex -o n.v --json").json
    assert facts["output_neurons"] == [3, 4, 5]
    assert facts["agreement"]["core_spikes"] == facts["agreement"]["graph_spikes"] > 0
    genome = restore_genome(json.loads(Path("n.json").read_text()))
    assert (genome.fabric.neurons, genome.fabric.weight_bits) == (7, 4)
    assert Path("n.hex").read_text().strip() == genome.hex
    assert "// outputs: neurons 3 to 5\nmodule n" in Path("n.v").read_text()
    assert "neurons 3 to 5, 1 tick behind" in cli("nir net.nir --dt 1").out


def test_a_board_with_a_larger_core_runs_the_network(cli):
    need_tool("verilator")
    nir.write("net.nir", GOOD)
    command = "nir net.nir --dt 1 --weight-bits 4 --decay-bits 0 --json --potential-bits"
    with VirtualBoard(VirtualChip(SpikingCore())) as board:
        on_board, refusal = (cli(f"{command} {bits} --port", board.port) for bits in (8, 9))
    assert on_board.json["agreement"] == cli(f"{command} 8").json["agreement"]
    assert on_board.json["agreement"]["core_spikes"] > 0
    assert (refusal.status, refusal.err.count("\n")) == (2, 1)
    assert "--fabric kind=spiking" in refusal.err


def test_silence_is_not_called_agreement(cli):
    nir.write("net.nir", GOOD)
    assert "nothing was compared; check --dt" in cli("nir net.nir --dt 1e-6").out


LOOP = {"more": {"s": nir.Scale(ONES)}, "edges": [("0", "s"), ("s", "1"), ("s", "s")]}
BAD = [
    (GOOD, "", "does not say what time step"),
    (GOOD, "--dt 0", "above 0 seconds"),
    (GOOD, "--dt nan", "above 0 seconds"),
    (GOOD, "--dt 1 --weight-bits 1", "masks cannot"),
    (GOOD, "--dt 1 --weight-bits 9", "weight_bits from 1 to 8"),
    (GOOD, "--dt 1 -o net.png", "no output format"),
    (chain(FIRST, nir.LI(ONES, ONES, ONES)), "--dt 1", "'1' is of the type 'LI'"),
    (chain(FIRST), "--dt 1", "no IF or LIF node"),
    (chain(FIRST, CELLS, nir.Scale(2 * ONES)), "--dt 1", "is not the spikes of neurons"),
    (chain(FIRST, integrators(2, 5)), "--dt 1", "takes 2 values, but '0' gives it 3"),
    (chain(FIRST, integrators(3, -1)), "--dt 1", "below its v_reset"),
    (chain(FIRST, integrators(3, np.nan)), "--dt 1", "v_threshold that is not finite"),
    (chain(FIRST, nir.LIF(ONES, ONES, ONES, ONES)), "--dt 2", "under the step of 2 s"),
    (chain(FIRST, CELLS, **LOOP), "--dt 1", "loop without neurons"),
    (chain(FIRST, CELLS, edges=[("0", "gone")]), "--dt 1", "'gone', which is no node"),
    (chain(nir.Linear(np.ones((1025, 2))), integrators(1025, 1)), "--dt 1", "1024, not 1025"),
]


@pytest.mark.parametrize(("graph", "options", "message"), BAD, ids=[case[2] for case in BAD])
def test_bad_input_gets_one_message(cli, graph, options, message, monkeypatch):
    read_in_process(monkeypatch)
    nir.write("net.nir", graph)
    answer = cli(f"nir net.nir {options}")
    assert (answer.status, answer.err.count("\n")) == (2, 1)
    assert answer.err.startswith("evohw: net.")
    assert message in answer.err


@pytest.mark.parametrize("kept", [0, 3000])
def test_a_file_that_is_cut_short_is_refused(cli, kept):
    nir.write("net.nir", GOOD)
    Path("net.nir").write_bytes(Path("net.nir").read_bytes()[:kept])
    assert "net.nir: this is no NIR graph" in cli("nir net.nir --dt 1").err


def test_a_crash_of_the_library_is_one_message(cli, monkeypatch):
    nir.write("net.nir", GOOD)
    monkeypatch.setattr(nir_hdf5, "_Reader", lambda: lambda _: os._exit(139))
    assert "it is damaged" in cli("nir net.nir --dt 1").err


def test_no_other_file_is_read_and_nothing_huge_is_unpacked(cli):
    for name in ("other.nir", "linked.nir", "huge.nir"):
        nir.write(name, GOOD)
    with h5py.File("linked.nir", "a") as linked, h5py.File("huge.nir", "a") as huge:
        linked["node/nodes/far"] = h5py.ExternalLink("other.nir", "node/nodes/0")
        huge.create_dataset("node/nodes/0/more", (10**6, 10**6), "f4", chunks=True)
    assert "link to data elsewhere" in cli("nir linked.nir --dt 1").err
    assert "over the limit" in cli("nir huge.nir --dt 1").err
