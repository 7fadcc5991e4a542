/* Posterior of the log hazard ratio */
data post;
  set cox;
  * total precision;
  prec = 1/s0**2 + 1/stderr**2;
  postmean = (m0/s0**2 + est/stderr**2) / prec;
  postsd = prec**(-0.5);
  z = probit(1 - (1 - level)/2);
  lcl = exp(postmean - z*postsd);
  ucl = exp(postmean + z*postsd);
run;
