data design;
  set scenarios;
  info = d*r*(1 - r);
  critical_hr = exp(-probit(0.975)/sqrt(info));
  power = probnorm(-log(true_hr)*sqrt(info) - probit(0.975));
run;
