// Feeds the core `CORE from the files `requests` and `beats`, and prints each transfer with its
// cycle. tests/tests/research/hardware writes the files and judges the transfers.
//
// Every stream stalls at random in +stalls=N cycles of a hundred. An input is unknown while it is
// not valid, so a core that looks at it then spoils its output.
module testbench;
  // Longer than any wait within a core.
  localparam PATIENCE = 400;

  reg clk = 0, reset = 1;
  reg request_valid = 0, in_valid = 0, out_ready = 0, result_ready = 0;
  reg request_open;
  reg [8*`KEY_BYTES-1:0] request_key;
  reg [8*`NONCE_BYTES-1:0] request_nonce;
  reg [127:0] request_tag;
  reg [19:0] request_associated_len, request_len;
  reg [8*`BEAT_BYTES-1:0] in_data;
  wire request_ready, in_ready, out_valid, result_valid, result_authentic;
  wire [127:0] out_data, result_tag;

  `CORE core (.*);

  integer requests, beats, stalls, seed = 1, cycle = 0, idle = 0;
  initial begin
    requests = $fopen("requests", "r");
    beats = $fopen("beats", "r");
    if (!$value$plusargs("stalls=%d", stalls)) stalls = 0;
    forever #1 clk = !clk;
  end

  function goes(input integer percent);
    goes = $unsigned($random(seed)) % 100 >= percent;
  endfunction

  reg open;
  reg [8*`KEY_BYTES-1:0] key;
  reg [8*`NONCE_BYTES-1:0] nonce;
  reg [127:0] tag;
  reg [19:0] associated_len, len;
  reg [8*`BEAT_BYTES-1:0] beat;
  reg offer;

  always @(posedge clk) begin
    reset <= 0;
    cycle <= cycle + 1;
    out_ready <= goes(stalls);
    result_ready <= goes(stalls);

    if (!reset && (!request_valid || request_ready)) begin
      offer = goes(stalls);
      if (offer)
        offer = $fscanf(requests, "%h %h %h %h %d %d", open, key, nonce, tag, associated_len, len) == 6;
      if (offer) $display("request %0d", cycle + 1);
      else {open, key, nonce, tag, associated_len, len} = 'x;
      request_valid <= offer;
      {request_open, request_key, request_nonce, request_tag} <= {open, key, nonce, tag};
      {request_associated_len, request_len} <= {associated_len, len};
    end

    if (!reset && (!in_valid || in_ready)) begin
      offer = goes(stalls);
      if (offer) offer = $fscanf(beats, "%h", beat) == 1;
      in_valid <= offer;
      in_data  <= offer ? beat : 'x;
    end
  end

  // The outputs of the cycle before, and whether they were left waiting.
  reg [128:0] held_out;
  reg [129:0] held_result;
  reg out_waits = 0, result_waits = 0;

  always @(posedge clk)
    if (!reset) begin
      if (^{request_ready, in_ready, out_valid, result_valid} === 1'bx) $fatal(1, "a handshake is unknown");
      if (!out_valid && out_data !== 0) $fatal(1, "out_data shows something while idle");
      if (!result_valid && {result_tag, result_authentic} !== 0)
        $fatal(1, "the result shows something while idle");
      if (out_waits && {out_valid, out_data} !== held_out) $fatal(1, "out_data changed while it waited");
      if (result_waits && {result_valid, result_tag, result_authentic} !== held_result)
        $fatal(1, "the result changed while it waited");
      {out_waits, held_out} <= {out_valid && !out_ready, out_valid, out_data};
      result_waits <= result_valid && !result_ready;
      held_result <= {result_valid, result_tag, result_authentic};

      if (out_valid && out_ready) $display("out %0d %h", cycle, out_data);
      if (result_valid && result_ready) $display("result %0d %h %b", cycle, result_tag, result_authentic);

      // Only input counts as progress, and it is finite, so every run ends.
      idle <= request_valid && request_ready || in_valid && in_ready ? 0 : idle + 1;
      if (idle == PATIENCE) begin
        if (request_valid || in_valid) $fatal(1, "the core hangs");
        $finish;
      end
    end
endmodule
