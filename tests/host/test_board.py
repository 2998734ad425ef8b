"""The host against the Verilated gateware. Time here is counted in the chip's cycles."""

import numpy as np
import pytest
from cell_array_reference import reference_responses
from virtual_chips import (
    GRID,
    both_arrays,
    cable_to,
    random_configs,
    random_scoring,
    reference_errors,
)

from evohw.hdl.link.commands import Evolution
from evohw.host import handshake
from evohw.host.board import BoardBackend
from evohw.host.errors import BoardError
from evohw.host.examination import measure_link, self_test
from evohw.sim.models.on_chip import OnChipModel


@both_arrays
@pytest.mark.parametrize("byte_errors", [0, 0.001, 0.005])
@pytest.mark.parametrize(("count", "vectors"), [(200, 5), (4, 600)], ids=["one page", "pages"])
def test_a_board_matches_the_reference(array, byte_errors, count, vectors):
    configs, scoring = random_configs(array, count), random_scoring(array, vectors)
    with BoardBackend(cable_to(array, byte_errors=byte_errors)) as board:
        assert board.fabric == array
        responses = board.respond(configs, scoring.stimuli)
        errors = board.count_errors(configs, scoring)
    assert np.array_equal(responses, reference_responses(array, configs, scoring.stimuli))
    assert np.array_equal(errors, reference_errors(array, configs, scoring))
    assert (board.link.stats.recoveries > 0) == (byte_errors > 0)


def test_small_changes_stream_without_waiting_for_round_trips():
    cable, latency_s = cable_to(GRID, latency_s=0.016), 0.016
    board, configs = BoardBackend(cable), random_configs(GRID, 1).repeat(3000, axis=0)
    configs[:, 7] = np.arange(len(configs))
    start = cable.seconds()
    board.count_errors(configs, random_scoring(GRID, 16))
    assert board.link.stats.bytes_sent < 4 * len(configs)
    assert cable.seconds() - start < 6 * latency_s


@pytest.mark.parametrize("byte_errors", [0, 0.01])
def test_an_evolution_that_outlasts_the_timeouts_equals_its_model(byte_errors):
    (parent,), scoring = random_configs(GRID, 1), random_scoring(GRID, 64)
    task, cable = Evolution(3, 10_000, 4, 3), cable_to(GRID, byte_errors=byte_errors)
    board = BoardBackend(cable)
    shown, modelled = (
        board.evolve(parent, scoring, task),
        OnChipModel(GRID, scoring).evolve(parent, task),
    )
    assert cable.seconds() > 0.15
    assert (*shown[:2], shown.config.tolist()) == (*modelled[:2], modelled.config.tolist())
    # The chip has changed its configuration, so the parent must be sent whole again.
    assert board.count_errors(parent[None], scoring) == reference_errors(
        GRID, parent[None], scoring
    )


@pytest.mark.parametrize("stuck", [{}, {0: 1}, {9: 0, 23: 1}])
def test_the_self_test_names_stuck_cells(stuck):
    verdict = self_test(BoardBackend(cable_to(GRID, stuck=stuck)))
    assert (verdict.passed, verdict.stuck_cells) == (not stuck, list(stuck))
    assert (verdict.failures > 0) == bool(stuck)


def test_the_link_is_measured_as_it_is_modelled():
    speed = measure_link(BoardBackend(cable_to(GRID, latency_s=0.016)))
    assert speed.round_trip_s == pytest.approx(0.016, abs=0.001)
    assert 200_000 < speed.bytes_per_s < 300_000


def test_the_baud_rate_is_found():
    cable = cable_to(GRID)
    cable.set_baud(1_000_000)
    assert BoardBackend(cable, any_baud=True).fabric == GRID
    assert cable.baud == 3_000_000


def test_a_board_that_falls_silent_is_given_up(monkeypatch):
    cable = cable_to(GRID)
    board = BoardBackend(cable)
    monkeypatch.setattr(cable, "write", lambda content: None)
    with pytest.raises(BoardError, match="has stopped answering; check its cable"):
        board.ping()
    assert cable.seconds() < 4
    monkeypatch.undo()
    board.ping()


@pytest.mark.parametrize("rate", [0.05, 0.2, 1])
def test_a_hopeless_line_is_given_up(rate):
    cable = cable_to(GRID, byte_errors=rate)
    with pytest.raises(BoardError, match=r"cable|evohw board flash"):
        BoardBackend(cable)
    assert cable.seconds() < 4


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("PROTOCOL_VERSION", 2, "speaks protocol 1, but this evohw speaks 2; replace it with"),
        (
            "layout_hash",
            lambda fabric: "other",
            "`evohw board flash icebreaker --fabric "
            "inputs=4,outputs=4,rows=4,columns=6,levels_back=1 --flash`",
        ),
    ],
)
def test_gateware_of_another_version_is_refused(monkeypatch, name, value, message):
    monkeypatch.setattr(handshake, name, value)
    with pytest.raises(BoardError, match=message):
        BoardBackend(cable_to(GRID))
