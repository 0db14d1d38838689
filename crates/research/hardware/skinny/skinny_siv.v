`include "common/ports.vh"

// LLSIV, or SCT-2k, with one pipeline for the hash, the tag and the keystream.
//
// Sealing hashes a chunk of 32 bytes a cycle. In LLSIV the keystream then enters right behind the
// tag; in SCT-2k it cannot enter until the tag has left. Opening makes a first pass in which the
// plaintext goes only to the hash, and then ends as sealing does.
module skinny_siv #(
    parameter ROUNDS = 40,
    parameter KEY_BYTES = 40,
    parameter SCT = 0
) (
    `AEAD_PORTS(KEY_BYTES, 16, 32)
);
  // What a call is for. The first pass of an opening pairs blocks of keystream into chunks.
  localparam [2:0] NONE = 0, HASH = 1, LAST_HASH = 2, TAG = 3, KEYSTREAM = 4;
  localparam [2:0] CHUNK_START = 5, CHUNK_END = 6, TWEAKEY_FOR_INVERSE = 7;
  // Which calls enter next.
  localparam [2:0] ASSOCIATED = 0, MESSAGE = 1, SCHEDULE = 2, INVERT = 3;
  localparam [2:0] FIRST_PASS = 4, SECOND_PASS = 5, DRAIN = 6;

  reg [2:0] phase, entering;
  wire [2:0] leaving;
  wire [127:0] encrypted, iv;
  wire [383:0] final_tweakey;
  wire advance, waiting, inverted, second_pass_ready;
  wire has_message = request_len != 0;

  // The hash's input.
  wire in_associated = phase == ASSOCIATED;
  wire wants_chunk = request_valid && (in_associated || phase == MESSAGE || leaving == CHUNK_END);
  wire [14:0] chunk_index;
  wire [5:0] chunk_bytes;
  wire last_chunk;
  wire hashing = wants_chunk && (in_valid || chunk_bytes == 0);
  cursor #(5) chunks (
      .clk, .reset, .len(in_associated ? request_associated_len : request_len), .step(hashing),
      .index(chunk_index), .last(last_chunk), .bytes(chunk_bytes)
  );

  reg [127:0] chunk_start;
  always @(posedge clk) if (leaving == CHUNK_START) chunk_start <= encrypted;
  wire [255:0] chunk_keystream =
      leaving == CHUNK_END ? {encrypted, chunk_bytes > 16 ? chunk_start : encrypted} : 256'b0;
  wire [255:0] chunk = (in_data ^ chunk_keystream) & ~({256{1'b1}} << {chunk_bytes, 3'b0})
      | 256'h80 << {chunk_bytes, 3'b0};

  // The sum of the hash's calls, and then what the keystream is made from: that sum, or the tag.
  reg [127:0] sum;
  wire [127:0] next_sum =
      leaving == HASH || leaving == LAST_HASH ? sum ^ encrypted :
      SCT && leaving == TAG ? encrypted : sum;
  always @(posedge clk) sum <= reset || request_ready ? 128'b0 : next_sum;

  // The keystream's calls. A chunk that is ready for the hash goes first.
  wire in_first_pass = phase == FIRST_PASS;
  wire streaming = in_first_pass && leaving != CHUNK_END || phase == SECOND_PASS
      || SCT && leaving == TAG && has_message;
  wire [15:0] index;
  wire last_block;
  cursor blocks (
      .clk, .reset, .len(request_len), .step(streaming && advance), .index, .last(last_block), .bytes()
  );
  wire [127:0] origin = !in_first_pass ? next_sum : SCT ? request_tag : iv;

  // The call that enters, with the tweakey laid out as in src/readings.md.
  wire [191:0] hash_key = request_key[8*KEY_BYTES-1:128];
  reg [7:0] domain;
  reg [23:0] counter;
  reg [191:0] key;
  reg [127:0] wide, block;
  always @* begin
    entering = NONE;
    {domain, counter} = {SCT ? 8'd7 : 8'd0, 24'b0};
    {key, wide, block} = {64'b0, request_key[127:0], request_nonce, origin};
    if (hashing) begin
      entering = last_chunk && !in_associated ? LAST_HASH : HASH;
      domain = (in_associated ? 8'd1 : 8'd4) + (!last_chunk ? 8'd0 : chunk_bytes == 32 ? 8'd1 : 8'd2);
      counter = chunk_index;
      {key, wide, block} = {hash_key, chunk};
    end else if (streaming) begin
      entering = !in_first_pass ? KEYSTREAM : index[0] || last_block ? CHUNK_END : CHUNK_START;
      if (SCT) {domain, wide, block} = {8'd8, origin ^ {index[7:0], index[15:8], 112'b0}, request_nonce};
      else counter = index + 1'b1;
    end else if (leaving == LAST_HASH) entering = TAG;
    else if (phase == SCHEDULE) entering = TWEAKEY_FOR_INVERSE;
  end
  wire [383:0] tweakey = {
    key[127:0], wide, key[191:128], counter[7:0], counter[15:8], counter[23:16], 32'b0, domain
  };

  always @(posedge clk)
    if (reset || request_ready) phase <= ASSOCIATED;
    else if (advance) begin
      if (streaming) phase <= last_block ? DRAIN : in_first_pass ? FIRST_PASS : SECOND_PASS;
      else if (hashing && last_chunk && in_associated)
        phase <= !request_open ? MESSAGE : SCT ? FIRST_PASS : SCHEDULE;
      else if (entering == LAST_HASH) phase <= DRAIN;
      else if (entering == TAG && !SCT && has_message) phase <= SECOND_PASS;
      else if (phase == SCHEDULE) phase <= INVERT;
      else if (inverted) phase <= FIRST_PASS;
    end

  assign advance  = !waiting && (leaving != CHUNK_END || hashing);
  assign in_ready = wants_chunk && chunk_bytes != 0 || second_pass_ready;

  wire [ROUNDS-1:0] enable;
  labels #(.STAGES(ROUNDS)) labels (.*);
  skinny_pipeline #(ROUNDS) pipeline (.*);
  second_pass second_pass (
      .is_tag(leaving == TAG), .is_keystream(leaving == KEYSTREAM), .block(encrypted),
      .in_ready(second_pass_ready), .in_data(in_data[127:0]), .*
  );

  if (SCT) begin : forward_only
    assign {inverted, iv} = 0;
  end else begin : with_inverse
    skinny_inverse #(ROUNDS) inverse (
        .clk, .reset, .start(leaving == TWEAKEY_FOR_INVERSE), .encrypted(request_tag),
        .final_tweakey(final_tweakey[383:128]), .done(inverted), .block(iv)
    );
  end
endmodule

module llsiv (`AEAD_PORTS(40, 16, 32));
  skinny_siv core (.*);
endmodule

module pllsiv (`AEAD_PORTS(32, 16, 32));
  skinny_siv #(.ROUNDS(25), .KEY_BYTES(32)) core (.*);
endmodule

module sct_2k (`AEAD_PORTS(40, 16, 32));
  skinny_siv #(.SCT(1)) core (.*);
endmodule
