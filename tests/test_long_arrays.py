"""A closed form gives a row the same bits, however many rows stand beside it."""

import numpy as np
import pytest

import loghr_exact as lx

ROWS = 300_000
ROBUST = {"prior_mean": -0.4, "prior_sd": 0.1, "vague_mean": 0, "vague_sd": 2}
CLOSED_FORMS = "mean,sd,hr_mean,prob_below,prob_above,log_prob_below,density,borrow_prob,conflict_p"


@pytest.mark.parametrize("length", [1, 7, 1000, 99_999])
def test_the_bits_do_not_depend_on_the_length_of_the_array(length):
    random = np.random.default_rng(1)
    columns = {
        "trial_loghr": random.normal(-0.3, 0.6, ROWS),
        "trial_se": random.uniform(0.05, 0.3, ROWS),
        "borrow_weight": random.uniform(0.1, 0.9, ROWS),
    }
    whole = lx.evaluate_arrays("normal", CLOSED_FORMS, **ROBUST, **columns)
    last_rows = {name: column[-length:] for name, column in columns.items()}
    for name, values in lx.evaluate_arrays("normal", CLOSED_FORMS, **ROBUST, **last_rows).items():
        np.testing.assert_array_equal(values, whole[name][-length:], err_msg=name)


@pytest.mark.parametrize("row", [0, ROWS - 2])
def test_a_bad_row_is_refused_by_its_place(row):
    upper = np.full(ROWS, 0.9)
    upper[row] = 0.5
    with pytest.raises(lx.InputError, match=rf"at position \[{row}\]"):
        lx.evaluate_arrays("elicit-interval", "mean", prior_level=0.9, prior_hr_lower=0.6, prior_hr_upper=upper)
