// How every SIV core ends a request: the tag leaves its pipeline, and then the keystream.
module second_pass (
    input clk,
    input reset,
    output request_ready,
    input request_open,
    input [127:0] request_tag,
    input [19:0] request_len,
    input is_tag,
    input is_keystream,
    input [127:0] block,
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
  wire last;
  wire [4:0] bytes;
  wire step = is_keystream && !waiting;

  cursor blocks (.len(request_len), .index(), .*);
  outlet outlet (.opening(request_open), .given_tag(request_tag), .tag(block), .keystream(block), .*);

  assign request_ready = step && last || is_tag && !waiting && request_len == 0;
endmodule
