// Carries a label beside each call in a cipher's pipeline. Zero marks a bubble.
module labels #(
    parameter STAGES = 10,
    parameter WIDTH  = 3
) (
    input clk,
    input reset,
    input advance,
    input [WIDTH-1:0] entering,
    output [WIDTH-1:0] leaving,
    // The stages that take a call at the next edge. The others keep still.
    output [STAGES-1:0] enable
);
  reg [STAGES*WIDTH-1:0] held;
  reg [STAGES-2:0] occupied;
  wire [STAGES-1:0] fed = {occupied, entering != 0};

  assign leaving = held[(STAGES-1)*WIDTH+:WIDTH];
  assign enable  = advance ? fed : {STAGES{1'b0}};

  always @(posedge clk)
    if (reset) {held, occupied} <= 0;
    else if (advance) {held, occupied} <= {held[(STAGES-1)*WIDTH-1:0], entering, fed[STAGES-2:0]};
endmodule
