info = (discount/hist_sd)**2 + 1/trial_se**2;
var = 1/info;
mean = var*(hist_mean*(discount/hist_sd)**2 + trial_loghr/trial_se**2);
