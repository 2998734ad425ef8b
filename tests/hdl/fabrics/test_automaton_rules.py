import subprocess
from textwrap import wrap

import numpy as np
import pytest
from automaton_reference import GKL, reference_history
from hypothesis import given
from hypothesis import strategies as st
from support import need_tool

from evohw import InputError
from evohw.hdl.fabrics.automaton_export import rule_verilog
from evohw.hdl.fabrics.automaton_rules import Rule, parse_rule
from evohw.hdl.fabrics.neighbourhoods import Boundary, Neighbourhood
from evohw.sim.verilator.build import TOP_MODULE
from evohw.sim.verilator.harness import open_harness

AROUND = [
    *(Neighbourhood("line", r) for r in (1, 2, 3)),
    *map(Neighbourhood, ["von-neumann", "moore"]),
]


def test_hex_starts_with_the_all_zero_neighbourhood_whose_leftmost_cell_is_highest():
    for entry, answer in enumerate(parse_rule(GKL).table):
        cells = [int(bit) for bit in f"{entry:07b}"]
        voters = (3, 4, 6) if cells[3] else (3, 2, 0)
        assert answer == (sum(cells[voter] for voter in voters) > 1)


@pytest.mark.parametrize(
    "spellings",
    [
        ["30", "W30", "rule30", "Rule 30", " 030\n"],
        ["B3/S23", "b3s23", "23/3", "S23/B3", "B3/S32", "B3 / S23"],
        ["B2/S013V", "013/2v"],
        [GKL, GKL.upper(), f"0x{GKL}", " ".join(wrap(GKL, 8)), " ".join(wrap(GKL, 4))],
        [GKL, f"{int(GKL, 16):0128b}", "\n".join(wrap(f"{int(GKL, 16):0128b}", 8))],
        ["\n".join(wrap(GKL, 8)), ", ".join(wrap(GKL, 8))],
        ["0x01101110", "0X01101110"],
    ],
)
def test_each_spelling_gives_the_same_rule(spellings):
    assert {str(parse_rule(text)) for text in spellings} == {spellings[0]}


@given(st.sampled_from(AROUND), st.sampled_from([(), (3,)]), st.floats(0, 1), st.integers(0, 99))
def test_any_rule_is_read_back_from_its_spelling(around, cells, share, seed):
    table = np.random.default_rng(seed).random((*cells, around.entries)) < share
    again = parse_rule(str(Rule(around, table.astype(np.uint8))))
    assert again.neighbourhood == around and np.array_equal(again.table, table)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GKL[:-1], "31 hex digits; write 8 for radius 2, 32 for radius 3"),
        ("0" * 29 + "11", "31 hex digits"),
        ("01101110", "write 0x01101110 or 110"),
        ("256", "is 0 to 255, not 256"),
        ("12345678", "write 0x12345678 or W12345678"),
        ("B5/S2V", "counts 5 neighbours, but a cell has 4"),
        (f"30 {GKL}", "the same neighbourhood"),
        ("", "is no rule"),
    ],
)
def test_a_wrong_rule_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_rule(text)


def exports():
    """Yield a rule, a grid and a boundary: each neighbourhood, and each boundary."""
    random = np.random.default_rng(1)
    for around, boundary in zip([*AROUND, AROUND[-1]], Boundary, strict=True):
        cells = (12,) if boundary % 2 else ()
        rule = Rule(around, random.integers(0, 2, (*cells, around.entries), np.uint8))
        yield rule, (3, 4) if around.rise else (1, 12), boundary


def test_exported_verilog_lints_clean_and_follows_its_rule(tmp_path):
    verilator, modules, instances = need_tool("verilator"), "", ""
    names = ["rule", "cells", "module", "my-rule", "30", "RULE_1"]
    for at, (rule, (height, width), boundary) in enumerate(exports()):
        size = {"width": width, "height": height, "boundary": boundary}
        modules += rule_verilog(rule, **size, name=f"rule{at}")
        instances += (
            f"rule{at} u{at}(clk, vector_in[12], vector_in[13], vector_in[11:0], "
            f"response[{12 * at} +: 12]);\n"
        )
        # A module that cannot have its file's name is the one thing that lint may remark on.
        (path := tmp_path / f"{names[at]}.v").write_text(rule_verilog(rule, **size, name=path.stem))
        allowed = ["-Wno-DECLFILENAME"] * (path.stem in ("cells", "RULE_1"))
        subprocess.run([verilator, "--lint-only", "-Wall", *allowed, path], check=True)
    bench = f"""module {TOP_MODULE}(input download, input step, input rst, input configuration,
      input [15:0] vector_in, output [71:0] response);
      reg stepped = 0; wire clk = step != stepped; always @(posedge clk) stepped <= step;
      {instances} endmodule {modules}"""
    start, load, step = "011010001011", 1 << 12, 1 << 13
    vectors = np.array([load | step | int(start, 2), step, 0, *[step] * 5], "<u2")
    responses = np.zeros((1, len(vectors), 9), np.uint8)
    harness = open_harness("the exported rules", bench, lambda: bench)
    harness(np.zeros((1, 1), np.uint8), vectors.view(np.uint8).reshape(-1, 2), responses)
    shown = np.unpackbits(responses, bitorder="little").reshape(len(vectors), -1, 12)[..., ::-1]
    for at, (rule, shape, boundary) in enumerate(exports()):
        first = np.array([*start], np.uint8).reshape(shape)
        expected = reference_history(rule, first, 6, boundary.name.lower()).reshape(-1, 12)
        np.testing.assert_array_equal(shown[:, at], expected[[0, 1, 1, 2, 3, 4, 5, 6]])
