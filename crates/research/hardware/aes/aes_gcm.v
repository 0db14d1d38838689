`include "common/ports.vh"

// AES-128-GCM with a 96-bit nonce. Every block of a packet has a place in the pipeline, and the
// tag's counter has one more. The next packet follows with no gap, so whatever the far end needs to
// know travels in the labels. A change of key takes one more place, for GHASH's key.
module aes_gcm (`AEAD_PORTS(16, 12, 16));
  // What a place is for. Only opening has CIPHERTEXT: it hashes all before it decrypts any.
  localparam [2:0] NONE = 0, HASH_KEY = 1, ASSOCIATED = 2, CIPHERTEXT = 3, TAG = 4, KEYSTREAM = 5;

  reg [127:0] current_key;
  reg has_key, judged;
  reg [KEYSTREAM:NONE] entered;
  reg [2:0] entering;
  wire has_message = request_len != 0;
  always @*
    if (!request_valid) entering = NONE;
    else if (!has_key || request_key != current_key) entering = HASH_KEY;
    else if (!entered[ASSOCIATED] && request_associated_len != 0) entering = ASSOCIATED;
    else if (!entered[CIPHERTEXT] && has_message && request_open) entering = CIPHERTEXT;
    else if (!entered[KEYSTREAM] && has_message && (!request_open || entered[TAG])) entering = KEYSTREAM;
    else if (!entered[TAG]) entering = TAG;
    else entering = NONE;

  wire advance, last;
  wire [15:0] index;
  wire [4:0] entering_bytes;
  wire is_data = entering == ASSOCIATED || entering == CIPHERTEXT || entering == KEYSTREAM;
  cursor blocks (
      .len(entering == ASSOCIATED ? request_associated_len : request_len),
      .step(is_data && advance), .bytes(entering_bytes), .*
  );
  wire [23:0] counter = entering == KEYSTREAM ? index + 24'd2 : 24'd1;
  wire [127:0] block =
      entering == HASH_KEY ? 128'b0 : {counter[7:0], counter[15:8], counter[23:16], 8'b0, request_nonce};

  wire [9:0] enable;
  wire [2:0] leaving;
  wire [4:0] bytes;
  wire opening;
  wire [127:0] encrypted;
  labels #(.WIDTH(9)) labels (
      .entering(entering == NONE ? 9'b0 : {request_open, entering_bytes, entering}),
      .leaving({opening, bytes, leaving}), .*
  );
  aes_pipeline pipeline (.key(request_key), .final_key(), .*);

  // An opening's request stays until its tag has been compared.
  assign request_ready =
      request_valid && (request_open ? judged && entering == NONE : advance && entering == TAG);
  always @(posedge clk) begin
    if (reset) has_key <= 0;
    else if (advance && entering == HASH_KEY) {has_key, current_key} <= {1'b1, request_key};

    if (reset || request_ready) {entered, judged} <= 0;
    else if (advance) begin
      if (entering == TAG || is_data && last) entered <= entered | 1 << entering;
      if (leaving == TAG && opening) judged <= 1;
    end
  end

  wire hashes_input = leaving == ASSOCIATED || leaving == CIPHERTEXT;
  wire waiting, outlet_ready;
  wire [127:0] hash;
  assign advance  = !waiting && (!hashes_input || in_valid);
  assign in_ready = hashes_input || outlet_ready;

  ghash ghash (
      .reset(reset || advance && leaving == TAG), .load_key(leaving == HASH_KEY), .key(encrypted),
      .absorb(advance && (hashes_input || leaving == KEYSTREAM && !opening)),
      .is_associated(leaving == ASSOCIATED),
      .block(hashes_input ? in_data & ~({128{1'b1}} << {bytes, 3'b0}) : out_data),
      .finishing(leaving == TAG), .*
  );
  outlet outlet (
      .given_tag(request_tag), .is_tag(leaving == TAG), .tag(hash ^ encrypted),
      .is_keystream(leaving == KEYSTREAM), .keystream(encrypted), .in_ready(outlet_ready), .*
  );
endmodule
