// RFC 8452's mulX_POLYVAL.
function [127:0] times_x(input [127:0] element);
  times_x = element << 1 ^ (element[127] ? {8'hc2, 120'h1} : 128'b0);
endfunction
