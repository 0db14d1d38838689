`include "common/ports.vh"

// AES-128-GCM-SIV (RFC 8452). Each of its four steps waits for the one before: the keys, POLYVAL,
// the tag and the keystream.
module aes_gcm_siv (`AEAD_PORTS(16, 12, 16));
  // What a call is for.
  localparam [2:0] NONE = 0, HALF_KEY = 1, TO_HASH = 2, TAG = 3, KEYSTREAM = 4;
  // Which calls enter next.
  localparam [2:0] DERIVE = 0, AWAIT_KEYS = 1, FIRST_PASS = 2, AWAIT_HASH = 3;
  localparam [2:0] SECOND_PASS = 4, DRAIN = 5;

  reg [2:0] phase, entering;
  wire [2:0] leaving;
  wire [127:0] encrypted, hash;
  wire advance, waiting, hashed, first_pass_ready, second_pass_ready, keystream_ready;
  wire has_message = request_len != 0;

  reg [1:0] halves_entered;
  reg [2:0] halves_derived;
  reg [127:0] hash_key, cipher_key, tag;
  always @(posedge clk) begin
    if (leaving == HALF_KEY && halves_derived < 2) hash_key <= {encrypted[63:0], hash_key[127:64]};
    if (leaving == HALF_KEY) cipher_key <= {encrypted[63:0], cipher_key[127:64]};
    if (leaving == TAG) tag <= encrypted;
  end

  wire in_first_pass = phase == FIRST_PASS;
  wire streaming = in_first_pass || phase == SECOND_PASS || leaving == TAG && has_message;
  wire [15:0] index;
  wire last;
  cursor blocks (.len(request_len), .step(streaming && advance), .bytes(), .*);
  wire [127:0] origin = in_first_pass ? request_tag : leaving == TAG ? encrypted : tag;
  wire [31:0] counter = origin[31:0] + index;

  reg [127:0] key, block;
  always @* begin
    {entering, key, block} = {NONE, cipher_key, 1'b1, origin[126:32], counter};
    if (streaming) entering = in_first_pass ? TO_HASH : KEYSTREAM;
    else if (phase == DERIVE && request_valid)
      {entering, key, block} = {HALF_KEY, request_key, request_nonce, 30'b0, halves_entered};
    else if (phase == AWAIT_HASH && hashed)
      {entering, block} = {TAG, 1'b0, hash[126:96], hash[95:0] ^ request_nonce};
  end

  always @(posedge clk)
    if (reset || request_ready) {phase, halves_entered, halves_derived} <= {DERIVE, 5'b0};
    else if (advance) begin
      if (entering == HALF_KEY) halves_entered <= halves_entered + 1'b1;
      if (leaving == HALF_KEY) halves_derived <= halves_derived + 1'b1;

      if (entering == HALF_KEY && halves_entered == 3) phase <= AWAIT_KEYS;
      else if (leaving == HALF_KEY && halves_derived == 3)
        phase <= request_open && has_message ? FIRST_PASS : AWAIT_HASH;
      else if (entering == TO_HASH && last) phase <= AWAIT_HASH;
      else if (entering == TAG) phase <= DRAIN;
      else if (entering == KEYSTREAM) phase <= last ? DRAIN : SECOND_PASS;
    end

  assign advance  = !waiting && (leaving != TO_HASH || keystream_ready);
  assign in_ready = first_pass_ready || second_pass_ready;

  wire [9:0] enable;
  labels labels (.*);
  aes_pipeline pipeline (.final_key(), .*);
  polyval_pass first_pass (
      .key_valid(halves_derived >= 2), .key(hash_key), .in_ready(first_pass_ready),
      .keystream_valid(leaving == TO_HASH), .keystream(encrypted), .done(hashed), .*
  );
  second_pass second_pass (
      .is_tag(leaving == TAG), .is_keystream(leaving == KEYSTREAM), .block(encrypted),
      .in_ready(second_pass_ready), .*
  );
endmodule
