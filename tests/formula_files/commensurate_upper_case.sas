DATA QC;
  SET INPUTS;
  V0 = VH + 1/TAU;
  W = (1/v0) / (1/v0 + 1/SC**2);
  MC = W*MH + (1 - w)*YC;
  VC = 1/(1/V0 + 1/sc**2);
RUN;
