// The ports of every core. README.md says how to drive them.
`ifndef AEAD_PORTS
`define AEAD_PORTS(KEY_BYTES_, NONCE_BYTES_, BEAT_BYTES_) \
    input clk, \
    input reset, \
    input request_valid, \
    output request_ready, \
    input request_open, \
    input [8*KEY_BYTES_-1:0] request_key, \
    input [8*NONCE_BYTES_-1:0] request_nonce, \
    input [127:0] request_tag, \
    input [19:0] request_associated_len, \
    input [19:0] request_len, \
    input in_valid, \
    output in_ready, \
    input [8*BEAT_BYTES_-1:0] in_data, \
    output out_valid, \
    input out_ready, \
    output [127:0] out_data, \
    output result_valid, \
    input result_ready, \
    output [127:0] result_tag, \
    output result_authentic
`endif
