// The S-box or its inverse, as a table that is worked out when the design is elaborated.
module aes_sbox #(
    parameter INVERSE = 0
) (
    input  [7:0] x,
    output [7:0] y
);
  // 3 generates the field, so the inverse of its i-th power is its (255 - i)-th.
  function [2047:0] entries(input inverse);
    reg [2047:0] powers;
    reg [7:0] from, to;
    integer i;
    begin
      from = 1;
      powers = 0;
      for (i = 0; i < 256; i = i + 1) begin
        powers[8*i+:8] = from;
        from = from ^ {from[6:0], 1'b0} ^ (from[7] ? 8'h1b : 8'h00);
      end
      entries = 0;
      for (i = 0; i < 256; i = i + 1) begin
        from = i == 255 ? 8'b0 : powers[8*i+:8];
        to = i == 255 ? 8'b0 : powers[8*(255-i)+:8];
        to = to ^ {to[6:0], to[7]} ^ {to[5:0], to[7:6]} ^ {to[4:0], to[7:5]} ^ {to[3:0], to[7:4]} ^ 8'h63;
        if (inverse) entries[8*to+:8] = from;
        else entries[8*from+:8] = to;
      end
    end
  endfunction

  localparam [2047:0] TABLE = entries(INVERSE);
  assign y = TABLE[{x, 3'b0}+:8];
endmodule

module aes_sub_bytes #(
    parameter BYTES   = 16,
    parameter INVERSE = 0
) (
    input  [8*BYTES-1:0] x,
    output [8*BYTES-1:0] y
);
  for (genvar i = 0; i < BYTES; i = i + 1) begin : bytes
    aes_sbox #(INVERSE) sbox (.x(x[8*i+:8]), .y(y[8*i+:8]));
  end
endmodule
