// The first pass of the two POLYVAL cores, at four cycles a block: associated data, plaintext and
// their lengths (RFC 8452, section 4). When opening, the plaintext is the input plus a keystream.
module polyval_pass (
    input clk,
    input reset,
    input request_ready,
    input request_open,
    input [19:0] request_associated_len,
    input [19:0] request_len,
    input key_valid,
    input [127:0] key,
    input in_valid,
    output in_ready,
    input [127:0] in_data,
    input keystream_valid,
    output keystream_ready,
    input [127:0] keystream,
    // Both stay until the request ends.
    output done,
    output reg [127:0] hash
);
  localparam [1:0] ASSOCIATED = 0, MESSAGE = 1, LENGTHS = 2, DONE = 3;

  // The part at hand is the first one, from `next_part` on, that is not empty.
  reg [1:0] next_part, quarter;
  wire [1:0] part =
      next_part == ASSOCIATED && request_associated_len != 0 ? ASSOCIATED :
      next_part <= MESSAGE && request_len != 0 ? MESSAGE : next_part == DONE ? DONE : LENGTHS;
  wire decrypting = request_open && part == MESSAGE;
  wire wants_input = key_valid && part <= MESSAGE && (!decrypting || keystream_valid);
  wire working = wants_input && in_valid || key_valid && part == LENGTHS;
  wire step = working && quarter == 3;

  // A block is read while it is offered, and taken in its fourth cycle.
  assign in_ready = wants_input && quarter == 3;
  assign keystream_ready = step && decrypting;
  assign done = next_part == DONE;

  wire last;
  wire [4:0] bytes;
  cursor blocks (
      .len(part == ASSOCIATED ? request_associated_len : request_len),
      .step(step && part != LENGTHS), .index(), .*
  );
  wire [127:0] block = part == LENGTHS ? {41'b0, request_len, 44'b0, request_associated_len, 3'b0}
      : (in_data ^ (decrypting ? keystream : 128'b0)) & ~({128{1'b1}} << {bytes, 3'b0});
  wire [127:0] element = hash ^ block;

  reg  [127:0] sum;
  wire [127:0] next_sum;
  polyval_step multiplier (.digit(working ? element[32*quarter+:32] : 32'b0), .*);

  always @(posedge clk)
    if (reset || request_ready) {next_part, quarter, sum, hash} <= 0;
    else if (working) begin
      quarter <= quarter + 1'b1;
      sum <= step ? 128'b0 : next_sum;
      if (step) hash <= next_sum;
      if (step && (last || part == LENGTHS)) next_part <= part + 1'b1;
    end
endmodule
