// Walks over `len` bytes in pieces of 2^SHIFT, and then starts again. No bytes are one empty piece.
module cursor #(
    parameter SHIFT = 4
) (
    input clk,
    input reset,
    input [19:0] len,
    input step,
    output reg [19-SHIFT:0] index,
    output last,
    output [SHIFT:0] bytes
);
  localparam [SHIFT:0] WHOLE = 1 << SHIFT;

  wire [19:0] rest = len - {index, {SHIFT{1'b0}}};
  assign last  = rest <= WHOLE;
  assign bytes = last ? rest[SHIFT:0] : WHOLE;

  always @(posedge clk)
    if (reset || step && last) index <= 0;
    else if (step) index <= index + 1'b1;
endmodule
