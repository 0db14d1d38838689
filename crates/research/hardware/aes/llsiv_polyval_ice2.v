`include "common/ports.vh"

// LLSIV-PolyVal-ICE2. L and V are derived while POLYVAL runs, and the keystream enters right behind
// the tag. Opening derives them once for each pass, which saves keeping a copy.
module llsiv_polyval_ice2 (`AEAD_PORTS(32, 16, 16));
  `include "aes/field.vh"

  // What a call is for.
  localparam [2:0] NONE = 0, L = 1, V = 2, KEY_FOR_INVERSE = 3, TO_HASH = 4, TAG = 5, KEYSTREAM = 6;
  // Which calls enter next.
  localparam [2:0] DERIVE = 0, CALL_ZERO = 1, STREAM = 2, DRAIN = 3;

  reg [2:0] phase, entering;
  wire [2:0] leaving;
  wire [127:0] encrypted, final_key, hash, iv;
  wire advance, waiting, hashed, inverted, first_pass_ready, second_pass_ready, keystream_ready;
  wire has_message = request_len != 0;
  reg decrypted;
  wire in_first_pass = request_open && has_message && !decrypted;

  // 2^i L and 2^i V for the call that enters, and 2^i V for the one that leaves.
  reg [127:0] l, held_v, leaving_v;
  wire [127:0] v = leaving == V ? encrypted : held_v;
  wire [127:0] whitened = encrypted ^ leaving_v;

  reg [127:0] key, block;
  always @* begin
    entering = NONE;
    {key, block} = {l, v ^ (in_first_pass ? iv : hash)};
    if (phase == DERIVE) begin
      if (request_valid) entering = L;
      {key, block} = {request_key[127:0], request_nonce};
    end else if (leaving == L) {entering, key, block} = {V, request_key[127:0] ^ 128'b1, encrypted};
    else if (phase == CALL_ZERO || leaving == V)
      entering = in_first_pass ? KEY_FOR_INVERSE : hashed ? TAG : NONE;
    else if (phase == STREAM) entering = in_first_pass ? TO_HASH : KEYSTREAM;
  end

  wire last;
  cursor blocks (.len(request_len), .step(phase == STREAM && advance), .index(), .bytes(), .*);

  always @(posedge clk)
    if (reset || request_ready) {phase, decrypted} <= {DERIVE, 1'b0};
    else if (advance) begin
      if (entering == L || entering == KEY_FOR_INVERSE) phase <= DRAIN;
      else if (entering == TAG) phase <= has_message ? STREAM : DRAIN;
      else if (leaving == V) phase <= CALL_ZERO;
      else if (inverted) phase <= STREAM;
      else if (phase == STREAM && last) {phase, decrypted} <= {in_first_pass ? DERIVE : DRAIN, 1'b1};
    end

  always @(posedge clk)
    if (advance) begin
      if (leaving == L) l <= encrypted;
      else if (entering >= KEY_FOR_INVERSE) l <= times_x(l);
      held_v <= entering >= KEY_FOR_INVERSE ? times_x(v) : v;
      if (leaving == V) leaving_v <= encrypted;
      else if (leaving >= TO_HASH || inverted) leaving_v <= times_x(leaving_v);
    end

  assign advance  = !waiting && (leaving != TO_HASH || keystream_ready);
  assign in_ready = first_pass_ready || second_pass_ready;

  wire [9:0] enable;
  labels labels (.*);
  aes_pipeline pipeline (.*);
  aes_inverse inverse (
      .start(leaving == KEY_FOR_INVERSE), .encrypted(request_tag), .whitening(leaving_v),
      .done(inverted), .block(iv), .*
  );
  polyval_pass first_pass (
      .key_valid(request_valid), .key(request_key[255:128]), .in_ready(first_pass_ready),
      .keystream_valid(leaving == TO_HASH), .keystream(whitened), .done(hashed), .*
  );
  second_pass second_pass (
      .is_tag(leaving == TAG), .is_keystream(leaving == KEYSTREAM), .block(whitened),
      .in_ready(second_pass_ready), .*
  );
endmodule
