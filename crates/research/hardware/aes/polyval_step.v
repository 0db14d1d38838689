module carryless_32 (
    input [31:0] a,
    input [31:0] b,
    output reg [62:0] product
);
  function [62:0] multiply(input [31:0] a, input [31:0] b);
    integer i;
    begin
      multiply = 0;
      for (i = 0; i < 32; i = i + 1) multiply[i+:32] = multiply[i+:32] ^ a & {32{b[i]}};
    end
  endfunction

  always @* product = multiply(a, b);
endmodule

// A quarter of POLYVAL's product: (sum + key * digit) / x^32. Four steps from a sum of zero, over
// the digits of an element from the lowest, give RFC 8452's dot(element, key).
module polyval_step (
    input [127:0] sum,
    input [127:0] key,
    input [31:0] digit,
    output reg [127:0] next_sum
);
  wire [62:0] p0, p1, p2, p3;
  carryless_32 m0 (.a(key[31:0]), .b(digit), .product(p0));
  carryless_32 m1 (.a(key[63:32]), .b(digit), .product(p1));
  carryless_32 m2 (.a(key[95:64]), .b(digit), .product(p2));
  carryless_32 m3 (.a(key[127:96]), .b(digit), .product(p3));

  // Adding `low` times the modulus, x^128 + x^127 + x^126 + x^121 + 1, clears the low digit.
  reg [127:0] high;
  reg [31:0] low;
  always @* begin
    {high, low} = {32'b0, sum} ^ {33'b0, p2, 1'b0, p0} ^ {1'b0, p3, 1'b0, p1, 32'b0};
    next_sum = {high[127:89] ^ {low, 7'b0} ^ {low, 6'b0} ^ {low, 5'b0} ^ low, high[88:0]};
  end
endmodule
