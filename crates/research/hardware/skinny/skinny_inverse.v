// Decrypts one block, a round a cycle, from the tweakey as the last round leaves it.
// LLSIV's tag has a TK1 of zero, so only TK2 and TK3 are kept.
module skinny_inverse #(
    parameter ROUNDS = 40
) (
    input clk,
    input reset,
    input start,
    input [127:0] encrypted,
    input [383:128] final_tweakey,
    // High for one cycle. `block` then stays until the next start.
    output reg done,
    output reg [127:0] block
);
  `include "skinny/steps.vh"

  localparam [5:0] LAST_CONSTANT = round_constant(ROUNDS);

  // It steps back to zero, where it stood before the first round.
  reg [5:0] constant;
  reg [127:0] tk2, tk3;

  always @(posedge clk) begin
    done <= !reset && constant == 1;
    if (reset) constant <= 0;
    else if (start) constant <= LAST_CONSTANT;
    else if (constant != 0) constant <= {constant[0] ~^ constant[5], constant[5:1]};

    if (start) {block, tk3, tk2} <= {encrypted, final_tweakey};
    else if (constant != 0) begin
      block <= unsub_cells(unmix(block) ^ round_key(constant, tk2[127:64] ^ tk3[127:64]));
      tk2   <= {lower(lfsr_right(tk2[63:0])), tk2[127:64]};
      tk3   <= {lower(lfsr_left(tk3[63:0])), tk3[127:64]};
    end
  end
endmodule
