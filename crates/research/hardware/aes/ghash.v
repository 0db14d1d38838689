// GHASH at a block a cycle, as POLYVAL on reversed bytes (RFC 8452, appendix A).
module ghash (
    input clk,
    input reset,
    input load_key,
    input [127:0] key,
    input absorb,
    input is_associated,
    input [127:0] block,
    input [4:0] bytes,
    // While this is high, `hash` covers the blocks so far and their lengths.
    input finishing,
    output [127:0] hash
);
  `include "aes/field.vh"

  function [127:0] reversed(input [127:0] x);
    integer i;
    for (i = 0; i < 16; i = i + 1) reversed[8*i+:8] = x[8*(15-i)+:8];
  endfunction

  reg [127:0] polyval_key, state;
  reg [19:0] associated_len, len;
  wire [127:0] lengths = {41'b0, associated_len, 44'b0, len, 3'b0};
  wire [127:0] element = state ^ (finishing ? lengths : reversed(block));

  wire [127:0] sums[0:4];
  assign sums[0] = 0;
  for (genvar i = 0; i < 4; i = i + 1) begin : quarters
    polyval_step step (.sum(sums[i]), .key(polyval_key), .digit(element[32*i+:32]), .next_sum(sums[i+1]));
  end
  assign hash = reversed(sums[4]);

  always @(posedge clk) begin
    if (load_key) polyval_key <= times_x(reversed(key));
    if (reset) {state, associated_len, len} <= 0;
    else if (absorb) begin
      state <= sums[4];
      if (is_associated) associated_len <= associated_len + bytes;
      else len <= len + bytes;
    end
  end
endmodule
