// One round and its registers. The constant is a port, so that all stages are one module.
module skinny_stage (
    input clk,
    input enable,
    input [5:0] constant,
    input [127:0] block,
    input [383:0] tweakey,
    output reg [127:0] next_block,
    output reg [383:0] next_tweakey
);
  `include "skinny/steps.vh"

  always @(posedge clk)
    if (enable) begin
      next_block <= mix(
          sub_cells(block) ^ round_key(constant, tweakey[63:0] ^ tweakey[191:128] ^ tweakey[319:256]));
      next_tweakey <= {
        tweakey[319:256], lfsr_right(raise(tweakey[383:320])),
        tweakey[191:128], lfsr_left(raise(tweakey[255:192])),
        tweakey[63:0], raise(tweakey[127:64])
      };
    end
endmodule

// SKINNY-128-384, a round to a stage. Each block has its own tweakey, TK1 in the low bits.
module skinny_pipeline #(
    parameter ROUNDS = 40
) (
    input clk,
    input [ROUNDS-1:0] enable,
    input [127:0] block,
    input [383:0] tweakey,
    output [127:0] encrypted,
    output [383:0] final_tweakey
);
  `include "skinny/steps.vh"

  wire [127:0] blocks  [0:ROUNDS];
  wire [383:0] tweakeys[0:ROUNDS];
  assign blocks[0] = block;
  assign tweakeys[0] = tweakey;
  assign encrypted = blocks[ROUNDS];
  assign final_tweakey = tweakeys[ROUNDS];

  for (genvar round = 0; round < ROUNDS; round = round + 1) begin : stages
    localparam [5:0] CONSTANT = round_constant(round + 1);
    skinny_stage stage (
        .clk,
        .enable(enable[round]),
        .constant(CONSTANT),
        .block(blocks[round]),
        .tweakey(tweakeys[round]),
        .next_block(blocks[round+1]),
        .next_tweakey(tweakeys[round+1])
    );
  end
endmodule
