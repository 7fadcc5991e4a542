"""Legal inputs that are more often a slip or a misunderstanding."""

import pytest
from report_support import NORMAL, report


@pytest.mark.parametrize(("lower", "is_cautioned"), [("0.3", True), ("0.71", False)])
def test_a_report_cautions_against_a_hazard_ratio_far_from_the_middle_of_its_limits(tmp_path, lower, is_cautioned):
    page = report(tmp_path, f"[trial]\nhr = 0.8\nlower = {lower}\nupper = 0.9\n{NORMAL}")
    assert any("log midpoint" in caution.text for caution in page.select(".caution")) == is_cautioned


@pytest.mark.parametrize(("output", "is_noted"), [("success", True), ("calibrated_success_prob", False)])
def test_eval_says_that_a_cap_does_not_change_the_decision(cli, output, is_noted):
    run = cli(f"eval no-borrowing trial_events=300 trial_hr=0.79 max_type_1_error=0.01 --outputs {output}")
    assert ("not by max_type_1_error" in run.err) == is_noted
