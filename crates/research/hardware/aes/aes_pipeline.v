// One round, one step of the key schedule, and their registers.
module aes_stage #(
    parameter LAST = 0
) (
    input clk,
    input enable,
    input [7:0] constant,
    input [127:0] block,
    input [127:0] key,
    output reg [127:0] next_block,
    output reg [127:0] next_key
);
  `include "aes/steps.vh"

  wire [127:0] substituted;
  wire [31:0] word;
  aes_sub_bytes #(16) sub_bytes (.x(block), .y(substituted));
  aes_sub_bytes #(4) sub_word (.x({key[103:96], key[127:104]}), .y(word));

  always @(posedge clk)
    if (enable) begin : round
      reg [31:0] w0, w1, w2, w3;
      w0 = key[31:0] ^ word ^ constant;
      w1 = key[63:32] ^ w0;
      w2 = key[95:64] ^ w1;
      w3 = key[127:96] ^ w2;
      next_key <= {w3, w2, w1, w0};
      next_block <= {w3, w2, w1, w0}
          ^ (LAST ? shift_rows(substituted) : mix_columns(shift_rows(substituted)));
    end
endmodule

// AES-128 in ten stages. Each block has its own key.
module aes_pipeline (
    input clk,
    input [9:0] enable,
    input [127:0] block,
    input [127:0] key,
    output [127:0] encrypted,
    output [127:0] final_key
);
  localparam [79:0] CONSTANTS = 80'h36_1b_80_40_20_10_08_04_02_01;

  wire [127:0] blocks[0:10];
  wire [127:0] keys  [0:10];
  assign blocks[0] = block ^ key;
  assign keys[0] = key;
  assign encrypted = blocks[10];
  assign final_key = keys[10];

  for (genvar round = 0; round < 10; round = round + 1) begin : stages
    aes_stage #(round == 9) stage (
        .clk,
        .enable(enable[round]),
        .constant(CONSTANTS[8*round+:8]),
        .block(blocks[round]),
        .key(keys[round]),
        .next_block(blocks[round+1]),
        .next_key(keys[round+1])
    );
  end
endmodule
