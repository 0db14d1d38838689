// The linear steps of AES (FIPS 197). Byte i is bits 8i to 8i + 7, so a column is a 32-bit word.

// Doubles every byte in AES's field.
function [127:0] xtime(input [127:0] x);
  reg [127:0] carry;
  begin
    carry = x >> 7 & {16{8'h01}};
    xtime = x << 1 & {16{8'hfe}} ^ (carry | carry << 1 | carry << 3 | carry << 4);
  end
endfunction

// In each column, row r takes the byte of row r + 1.
function [127:0] next_row(input [127:0] x);
  next_row = x >> 8 & {4{32'h00ffffff}} | x << 24 & {4{32'hff000000}};
endfunction

function [127:0] shift_rows(input [127:0] x);
  shift_rows = x & {4{32'h000000ff}} | {x[31:0], x[127:32]} & {4{32'h0000ff00}}
      | {x[63:0], x[127:64]} & {4{32'h00ff0000}} | {x[95:0], x[127:96]} & {4{32'hff000000}};
endfunction

function [127:0] mix_columns(input [127:0] x);
  reg [127:0] pairs;
  begin
    pairs = x ^ next_row(x);
    mix_columns = xtime(pairs) ^ next_row(x) ^ next_row(next_row(pairs));
  end
endfunction

// The inverse matrix is the forward one times the circulant (5, 0, 4, 0).
function [127:0] unmix_columns(input [127:0] x);
  unmix_columns = mix_columns(x ^ xtime(xtime(x ^ next_row(next_row(x)))));
endfunction
