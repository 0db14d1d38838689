// Names every core, so that one run of Yosys synthesizes each shared module once.
module cores;
  (* keep *) llsiv llsiv ();
  (* keep *) pllsiv pllsiv ();
  (* keep *) sct_2k sct_2k ();
  (* keep *) llsiv_polyval_ice2 llsiv_polyval_ice2 ();
  (* keep *) aes_gcm_siv aes_gcm_siv ();
  (* keep *) aes_gcm aes_gcm ();
endmodule
