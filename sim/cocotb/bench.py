"""The Verilog between the cocotb driver and a fabric.

Waking Python costs as much as dozens of cycles of a small fabric. So the driver hands over a burst
of vectors at once, and the bench clocks the fabric through them within one step of time.
"""

from ...hdl.fabrics import Fabric, is_paced
from ...hdl.verilog import component_verilog
from ..backend import byte_length
from ..turns import MOST_CYCLES_A_VECTOR, NeverReadyError
from ..verilator.bench import paced_instance
from ..verilator.build import TOP_MODULE

MOST_VECTORS_IN_A_BURST = 64
# The size of the buffers that Verilator keeps for VPI (VL_VALUE_STRING_MAX_WORDS).
MOST_BITS_IN_A_VALUE = 2048
# A write to a paced fabric's configuration is a byte, below its address.
WRITE_BITS = 32
WRITES_IN_A_BURST = MOST_BITS_IN_A_VALUE // WRITE_BITS
# The bits of a command, but for the lowest.
RESTART, WRITE, LAST_AT = 2, 4, 3


def burst_length(fabric: Fabric) -> int:
    """Return how many vectors the bench holds."""
    widest = _slot_bits(max(fabric.stimulus_bits, fabric.response_bits))
    return max(1, min(MOST_VECTORS_IN_A_BURST, MOST_BITS_IN_A_VALUE // widest))


def most_cycles_a_burst(fabric: Fabric) -> int:
    return MOST_VECTORS_IN_A_BURST * (MOST_CYCLES_A_VECTOR + 4 if is_paced(fabric) else 1)


def bench_verilog(fabric: Fabric) -> str:
    """Return a fabric's gateware under a top module for the driver.

    ``vectors`` and ``responses`` hold a burst, first vector lowest, each padded to whole bytes. A
    change of bit 0 of ``command`` takes ``configuration`` and runs the burst. ``RESTART`` first
    resets the fabric, and the bits from ``LAST_AT`` give the place of the burst's last vector.
    """
    if is_paced(fabric):
        return _paced_bench(fabric)
    config, stimulus, response = (
        max(bits, 1)
        for bits in (fabric.config_layout.size, fabric.stimulus_bits, fabric.response_bits)
    )
    burst, slot_in, slot_out = burst_length(fabric), _slot_bits(stimulus), _slot_bits(response)
    return f"""
module {TOP_MODULE};
  reg [15:0] command /* verilator public_flat_rw */;
  reg [{config - 1}:0] configuration /* verilator public_flat_rw */;
  reg [{burst * slot_in - 1}:0] vectors /* verilator public_flat_rw */;
  reg [{burst * slot_out - 1}:0] responses /* verilator public_flat_rd */;

  reg [{config - 1}:0] \\config ;
  reg [{stimulus - 1}:0] stimulus;
  wire [{response - 1}:0] response;
  reg [12:0] place = 0;
  reg served = 0, applied = 0, sampled = 0;
  // Each of these two clocks lowers itself and raises the other, until the burst is served.
  wire sampling = applied != sampled;
  wire clk = command[0] != served && !sampling;
  wire rst = |(command & {RESTART}) && place == 0;
  always @(posedge clk) begin
    if (place == 0) \\config <= configuration;
    stimulus <= vectors[place * {slot_in} +: {stimulus}];
    applied <= !applied;
  end
  always @(posedge sampling) begin
    responses[place * {slot_out} +: {response}] = response;
    sampled <= applied;
    place <= place == command[15:{LAST_AT}] ? 0 : place + 1;
    if (place == command[15:{LAST_AT}]) served <= command[0];
  end
  fabric under_test(.*);
endmodule
{component_verilog(fabric.component(), name="fabric")}"""


def _paced_bench(fabric: Fabric) -> str:
    """The burst of a ``WRITE`` is of writes to the configuration, and has no responses."""
    stimulus, response = max(fabric.stimulus_bits, 1), fabric.response_bits
    slot_in, slot_out = _slot_bits(stimulus), _slot_bits(response)
    return f"""
module {TOP_MODULE};
  reg [15:0] command /* verilator public_flat_rw */;
  reg [{max(MOST_BITS_IN_A_VALUE, slot_in) - 1}:0] vectors /* verilator public_flat_rw */;
  reg [{burst_length(fabric) * slot_out - 1}:0] responses /* verilator public_flat_rd */;

  reg [12:0] place = 0;
  reg [31:0] waited = 0;
  reg served = 0, applied = 0, sampled = 0;
  wire sampling = applied != sampled;
  wire clk = command[0] != served && !sampling;
  wire writing = |(command & {WRITE}), restart = |(command & {RESTART}) && place == 0;
{paced_instance(fabric)}
  wire done = write || waited != 0 && answered;
  // Each edge ends a cycle of the fabric, and gives it the inputs of the next.
  always @(posedge clk) begin
    applied <= !applied;
    write <= writing;
    {{address, config_byte}} <= vectors[place * {WRITE_BITS} +: {WRITE_BITS}];
    if (!writing && waited == 0) begin
      clear <= restart && !clear;
      valid <= !restart || clear;
      stimulus <= vectors[place * {slot_in} +: {stimulus}];
    end else valid <= 0;
  end
  always @(posedge sampling) begin
    sampled <= applied;
    if (valid || waited != 0) waited <= done ? 0 : waited + 1;
    if (waited > {MOST_CYCLES_A_VECTOR}) begin
      $display("Error: {NeverReadyError(MOST_CYCLES_A_VECTOR)}");
      // After $finish, the driver would still send what the burst holds as its answer.
      $fflush;
      $c("std::_Exit(1);");
    end
    if (done) begin
      if (!writing) responses[place * {slot_out} +: {response}] = answer;
      place <= place == command[15:{LAST_AT}] ? 0 : place + 1;
      if (place == command[15:{LAST_AT}]) served <= command[0];
    end
  end
endmodule
{component_verilog(fabric.component(), name="fabric")}"""


def _slot_bits(bits: int) -> int:
    return 8 * byte_length(max(bits, 1))
