// Decrypts one block, a round a cycle, from the last round key. `whitening` is added before and
// after, as in ICE2, and must stay until `done`.
module aes_inverse (
    input clk,
    input reset,
    input start,
    input [127:0] encrypted,
    input [127:0] final_key,
    input [127:0] whitening,
    // High for one cycle. `block` then stays until the next start.
    output reg done,
    output reg [127:0] block
);
  `include "aes/steps.vh"

  // That of the round to undo, or zero when idle.
  reg [7:0] constant;
  reg [127:0] key;

  wire [127:32] upper_words = key[127:32] ^ key[95:0];
  wire [31:0] word;
  aes_sub_bytes #(4) sub_word (.x({upper_words[103:96], upper_words[127:104]}), .y(word));
  wire [127:0] earlier_key = {upper_words, key[31:0] ^ word ^ constant};

  // ShiftRows has order four.
  wire [127:0] unshifted = shift_rows(shift_rows(shift_rows(block)));
  wire [127:0] unsubstituted;
  aes_sub_bytes #(.INVERSE(1)) sub_bytes (.x(unshifted), .y(unsubstituted));
  wire [127:0] keyed = unsubstituted ^ earlier_key;

  always @(posedge clk) begin
    done <= !reset && constant == 1;
    if (reset) constant <= 0;
    else if (start) constant <= 8'h36;
    else constant <= constant == 8'h1b ? 8'h80 : constant >> 1;

    if (start) {block, key} <= {encrypted ^ whitening ^ final_key, final_key};
    else if (constant != 0)
      {block, key} <= {constant == 1 ? keyed ^ whitening : unmix_columns(keyed), earlier_key};
  end
endmodule
