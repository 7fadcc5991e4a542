mean = trial_loghr;
var = max(trial_se**2, 1e-30);
