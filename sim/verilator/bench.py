"""The Verilog between the C++ harness and a fabric.

It gives every fabric the same ports, and is shaped by what Verilator does quickly. Logic that hangs
on a top-level input is computed at both edges of a clock, so the inputs pass through registers. A
call of ``eval`` costs as much as dozens of cells, so the clocks fall by themselves; Amaranth would
refuse that as a loop.
"""

from ...hdl.fabrics import Fabric, is_paced
from ...hdl.verilog import component_verilog
from .build import TOP_MODULE


def bench_verilog(fabric: Fabric) -> str:
    """Return a fabric's gateware under a top module for the harness.

    A change of ``download`` takes ``configuration``. A change of ``step`` ends the fabric's cycle,
    or resets it if ``rst`` is set, and takes the ``vector_in`` that ``response`` then answers.
    """
    if is_paced(fabric):
        return _paced_bench(fabric)
    config, stimulus, response = (
        f"[{max(bits, 1) - 1}:0]"
        for bits in (fabric.config_layout.size, fabric.stimulus_bits, fabric.response_bits)
    )
    return f"""
module {TOP_MODULE}(
  input download, input step, input rst,
  input {config} configuration, input {stimulus} vector_in, output {response} response
);
  reg {config} \\config ;
  reg {stimulus} stimulus;
  reg downloaded = 0, stepped = 0;
  wire config_clk = download != downloaded;
  wire clk = step != stepped;
  always @(posedge config_clk) begin downloaded <= download; \\config <= configuration; end
  always @(posedge clk) begin stepped <= step; stimulus <= vector_in; end
  // By name, since a fabric without registers has no clk and no rst.
  fabric under_test(.*);
endmodule
{component_verilog(fabric.component(), name="fabric")}"""


def paced_instance(fabric: Fabric) -> str:
    """Return the lines that declare a paced fabric's ports, but for ``clk``, and instantiate it."""
    return f"""\
  reg [{max(fabric.stimulus_bits, 1) - 1}:0] stimulus;
  reg [31:0] address;
  reg [7:0] config_byte;
  reg write = 0, valid = 0, clear = 0;
  wire [{fabric.response_bits - 1}:0] answer;
  wire answered;
  fabric under_test(
    .clk(clk), .rst(1'b0), .config__addr(address), .config__data(config_byte), .config__en(write),
    .stimulus(stimulus), .valid(valid), .clear(clear), .ready(answered), .response(answer)
  );"""


def _paced_bench(fabric: Fabric) -> str:
    """A change of ``step`` ends a cycle, and takes the inputs for the next."""
    return f"""
module {TOP_MODULE}(
  input step, input write_in, input [31:0] address_in, input [7:0] byte_in, input clear_in,
  input valid_in, input [{max(fabric.stimulus_bits, 1) - 1}:0] vector_in,
  output ready, output [{fabric.response_bits - 1}:0] response
);
  reg stepped = 0;
  wire clk = step != stepped;
{paced_instance(fabric)}
  always @(posedge clk) begin
    stepped <= step;
    write <= write_in; address <= address_in; config_byte <= byte_in;
    clear <= clear_in; valid <= valid_in; stimulus <= vector_in;
  end
  assign ready = answered;
  assign response = answer;
endmodule
{component_verilog(fabric.component(), name="fabric")}"""
