"""Sizing and spending where doubles lose what the inputs say."""

import mpmath
import pytest

import loghr_exact as lx


@pytest.mark.parametrize("tail", [7, 12, 14])
@pytest.mark.parametrize("true_hr", ["0.97", "0.9", "0.5"])
def test_a_bar_very_near_1_gives_the_closed_forms_events(tail, true_hr):
    with mpmath.workdps(50):
        z = mpmath.sqrt(2) * (mpmath.erfinv(1 - 2 * mpmath.mpf(10) ** -tail) + mpmath.erfinv(mpmath.mpf("0.6")))
        expected = int(mpmath.ceil((2 * z / mpmath.log(mpmath.mpf(true_hr))) ** 2))
    found = lx.evaluate("no-borrowing", "events_needed", success_prob="0." + "9" * tail, true_hr=true_hr)
    assert found["events_needed"] == expected


def test_with_looks_such_a_bar_gives_the_first_size_that_has_the_power():
    rule = {"success_prob": "0." + "9" * 14, "true_hr": "0.97"}

    def at(events, output):
        return lx.evaluate("no-borrowing", output, look_events_1=events / 2, look_events_2=events, **rule)[output]

    events = at(200, "events_needed")
    assert at(events - 1, "power") < 0.8 <= at(events, "power")


def test_a_bar_that_is_1_as_a_double_is_not_sized():
    with pytest.raises(lx.PrecisionError):
        lx.evaluate("no-borrowing", "events_needed", success_prob="0." + "9" * 17, true_hr="0.97")


def test_only_the_shares_of_the_planned_looks_count_however_small_their_se():
    rule = {"spending": "pocock", "max_type_1_error": "0.025", "threshold_hr": "0.8", "true_hr": "0.79"}
    tiny, usual = (
        lx.evaluate("no-borrowing", "events_needed", look_se_1=f"2e-{k}", look_se_2=f"1e-{k}", **rule) for k in (13, 1)
    )
    assert tiny == usual


def test_a_look_with_a_rational_se_that_spends_next_to_nothing_has_its_boundary():
    inputs = {"spending": "hwang-shih-decani", "spending_gamma": 40, "max_type_1_error": "0.025"}
    inputs |= {"look_events_1": 399, "look_events_2": 400, "look_events_3": 900}
    assert lx.evaluate("no-borrowing", "critical_loghr_2", **inputs)["critical_loghr_2"] == -0.22255556560184148
    inputs = {"spending": "obrien-fleming", "max_type_1_error": "0.025"}
    inputs |= {"look_events_1": 16, "look_events_2": 25, "look_events_3": 10000}
    assert lx.evaluate("no-borrowing", "type_1_error", **inputs)["type_1_error"] == 0.025
