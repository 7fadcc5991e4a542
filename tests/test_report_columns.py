"""What the report takes from the records of outputs and hyperpriors."""

import pytest
from report_support import ROBUST, TRIAL, report, rows_under, words_of

import loghr_exact as lx
from loghr_exact.spec.declaring import SIZE, TRUE_HR, Column, Table, probability
from loghr_exact.spec.outputs import OUTPUTS

HISTORY = "[history]\nhr = 0.7\nevents = 300\n"


def test_a_new_output_needs_only_its_record_to_reach_its_table(tmp_path, monkeypatch):
    for table in Table:
        needs = (SIZE, TRUE_HR) if table in (Table.ERROR_RATES, Table.DRIFT) else ()
        name = f"new_{table.name.lower()}"
        record = probability(name, "", lambda a: a["level"] / 2, needs=needs, column=Column(table, 9, name))
        monkeypatch.setitem(OUTPUTS, name, record)
    final = report(tmp_path, f"{TRIAL}{HISTORY}[settings]\ntrue_hr = 0.7\n{ROBUST}")
    design = report(tmp_path, f"{HISTORY}[[looks]]\nevents = 300\n[settings]\ntrue_hr = 0.7\n{ROBUST}")
    headings = [(final, name) for name in ("new_prior", "new_posterior", "new_conflict", "new_error_rates at HR 0.7")]
    for page, heading in [*headings, (design, "new_drift")]:
        assert rows_under(page, heading)["commensurate"][heading] == "0.4750"


@pytest.mark.parametrize(("benefit", "event"), [("below", "P(HR < 0.9)"), ("above", "P(HR > 0.9)")])
def test_the_table_of_studies_has_the_overall_effect_on_the_side_of_benefit(tmp_path, benefit, event):
    own = {"study_loghr_1": -0.3, "study_se_1": 0.2, "heterogeneity": 0.1, "overall_mean": 0, "overall_sd": 2}
    prior = '[[priors]]\nmodel = "map-fixed"\n' + "".join(f"{name} = {x}\n" for name, x in own.items())
    page = report(
        tmp_path, f'[trial]\nloghr = -0.1\nse = 0.2\n[settings]\nbenefit = "{benefit}"\nthreshold_hr = 0.9\n{prior}'
    )
    overall = lx.Normal(-8 / 40.25, var=1 / 40.25)  # Two estimates of variance 0.05, and a prior of variance 4.
    below = overall.hr.cdf(0.9)
    shown = rows_under(page, "Shrunken mean log HR")["Overall effect"][event]
    assert shown == f"{below if benefit == 'below' else 1 - below:.4f}"


def test_a_parameter_that_sets_the_borrowing_is_scanned(tmp_path):
    page = report(tmp_path, f'{TRIAL}{HISTORY}[[priors]]\nmodel = "commensurate-uniform"\nlink_max = 0.5\n')
    assert "sets the upper end of the uniform prior on the link sd to 0.5" in words_of(page)
