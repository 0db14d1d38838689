// The steps of a round of SKINNY-128-384, and their inverses. Cell i is bits 8i to 8i + 7.
// Masks and shifts work on all cells at once, which is wiring in a circuit and quick to simulate.

// A quarter of the S-box. It is its own inverse.
function [127:0] gates(input [127:0] x);
  gates = x ^ ~(x >> 3 | x >> 2) & {16{8'h11}};
endfunction

// Bits 7 to 0 become bits 2, 1, 7, 6, 4, 0, 3, 5.
function [127:0] shuffle_bits(input [127:0] x);
  shuffle_bits = x << 5 & {16{8'hc0}} | x >> 2 & {16{8'h32}} | x >> 1 & {16{8'h08}}
      | x << 2 & {16{8'h04}} | x >> 5 & {16{8'h01}};
endfunction

function [127:0] unshuffle_bits(input [127:0] x);
  unshuffle_bits = x >> 5 & {16{8'h06}} | x << 2 & {16{8'hc8}} | x << 1 & {16{8'h10}}
      | x >> 2 & {16{8'h01}} | x << 5 & {16{8'h20}};
endfunction

function [127:0] swap_bits_1_and_2(input [127:0] x);
  swap_bits_1_and_2 = x & {16{8'hf9}} | x << 1 & {16{8'h04}} | x >> 1 & {16{8'h02}};
endfunction

function [127:0] sub_cells(input [127:0] x);
  sub_cells = swap_bits_1_and_2(
      gates(shuffle_bits(gates(shuffle_bits(gates(shuffle_bits(gates(x))))))));
endfunction

function [127:0] unsub_cells(input [127:0] x);
  unsub_cells = gates(unshuffle_bits(gates(unshuffle_bits(gates(unshuffle_bits(
      gates(swap_bits_1_and_2(x))))))));
endfunction

// What a round adds: its constants, and the sum of the top rows of the tweakey's words.
function [127:0] round_key(input [5:0] constant, input [63:0] top_rows);
  round_key = {64'h2, top_rows ^ {30'b0, constant[5:4], 28'b0, constant[3:0]}};
endfunction

// ShiftRows, then MixColumns.
function [127:0] mix(input [127:0] x);
  reg [31:0] a, b, c, d;
  begin
    {d, c, b, a} = {x[103:96], x[127:104], x[79:64], x[95:80], x[55:32], x[63:56], x[31:0]};
    mix = {a ^ c, b ^ c, a, a ^ c ^ d};
  end
endfunction

function [127:0] unmix(input [127:0] x);
  reg [31:0] a, b, c, d;
  begin
    a = x[63:32];
    c = a ^ x[127:96];
    b = c ^ x[95:64];
    d = x[31:0] ^ x[127:96];
    unmix = {d[23:0], d[31:24], c[15:0], c[31:16], b[7:0], b[31:8], a};
  end
endfunction

// The tweakey permutation moves the top rows down, and the bottom rows up in this order.
function [63:0] raise(input [63:0] x);
  raise = {x[31:24], x[39:32], x[55:48], x[23:16], x[47:40], x[7:0], x[63:56], x[15:8]};
endfunction

function [63:0] lower(input [63:0] x);
  lower = {x[15:8], x[47:40], x[31:24], x[55:48], x[63:56], x[39:32], x[7:0], x[23:16]};
endfunction

// TK2's LFSR and TK3's. Each undoes the other.
function [63:0] lfsr_left(input [63:0] x);
  lfsr_left = x << 1 & {8{8'hfe}} | (x >> 7 ^ x >> 5) & {8{8'h01}};
endfunction

function [63:0] lfsr_right(input [63:0] x);
  lfsr_right = x >> 1 & {8{8'h7f}} | (x << 7 ^ x << 1) & {8{8'h80}};
endfunction

// Rounds count from 1.
function [5:0] round_constant(input integer round);
  integer step;
  begin
    round_constant = 0;
    for (step = 0; step < round; step = step + 1)
      round_constant = {round_constant[4:0], round_constant[5] ~^ round_constant[4]};
  end
endfunction
