// Drives the output and result streams from the block that leaves a pipeline.
//
// Nothing else reaches those ports: they are zero while idle, the right tag of a forgery is never
// shown, and plaintext needs a good verdict first.
module outlet (
    input clk,
    input opening,
    input [127:0] given_tag,
    input is_tag,
    input [127:0] tag,
    input is_keystream,
    input [127:0] keystream,
    input [4:0] bytes,
    // The block has to stay for another cycle.
    output waiting,
    input in_valid,
    output in_ready,
    input [127:0] in_data,
    output out_valid,
    input out_ready,
    output [127:0] out_data,
    output result_valid,
    input result_ready,
    output [127:0] result_tag,
    output result_authentic
);
  reg authentic;
  always @(posedge clk) if (is_tag) authentic <= result_authentic;

  assign result_valid = is_tag;
  assign result_tag = is_tag && !opening ? tag : 128'b0;
  assign result_authentic = is_tag && opening && tag == given_tag;

  wire [4:0] shown = out_valid && (!opening || authentic) ? bytes : 5'b0;
  assign out_valid = is_keystream && in_valid;
  assign in_ready = is_keystream && out_ready;
  assign out_data = (in_data ^ keystream) & ~({128{1'b1}} << {shown, 3'b0});

  assign waiting = is_tag && !result_ready || is_keystream && !(in_valid && out_ready);
endmodule
