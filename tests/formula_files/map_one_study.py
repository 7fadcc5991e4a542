def update(study_loghr_1, study_se_1, overall_mean, overall_sd, heterogeneity, trial_loghr, trial_se):
    w = 1 / (study_se_1**2 + heterogeneity**2)
    v_mu = 1 / (w + 1 / overall_sd**2)
    mu = v_mu * (w * study_loghr_1 + overall_mean / overall_sd**2)
    v0 = v_mu + heterogeneity**2
    var = 1 / (1 / v0 + 1 / trial_se**2)
    mean = var * (mu / v0 + trial_loghr / trial_se**2)
    return mean, var
