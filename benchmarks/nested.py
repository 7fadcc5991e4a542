"""Time the exact outputs of a robust MAP prior that are nested integrals, against 20 exact summaries of that prior."""

from itertools import product

from shared_priors import MAP, ROBUST
from timing import machine, print_heading, print_row, seconds, spelt

import loghr_exact as lx

OF_A_DESIGN = "average_type_1_error", "assurance", "calibrated_weight", "calibrated_success_prob", "bias"
EVENTS, SUMMARIES = 300, 20


def design(looks, futility):
    """The cap lies between the errors of no borrowing and of full borrowing, so each calibration has a root."""
    inputs = {f"look_events_{j}": EVENTS * j / looks for j in range(1, looks + 1)}
    inputs |= {f"look_futility_prob_{j}": 0.2 for j in range(1, looks) if futility}
    inputs |= {"true_hr": 0.75, "success_prob": 0.99}
    at_ends = (lx.evaluate("map", "type_1_error", **MAP, **ROBUST | {"borrow_weight": w}, **inputs) for w in (0, 1))
    return inputs | {"max_type_1_error": sum(end["type_1_error"] for end in at_ends) / 2}


def exactly(outputs, inputs):
    return seconds(lambda _: lx.evaluate("map", outputs, **MAP, **ROBUST, **inputs))


def times():
    yield "`ess_elir`", exactly("ess_elir", {})
    for looks, futility in ((1, False), *product((3, 5), (False, True))):
        inputs = design(looks, futility)
        for output in OF_A_DESIGN:
            yield f"`{output}`, {looks} look{'s' * (looks > 1)}{' with futility' * futility}", exactly(output, inputs)


def summaries():
    return SUMMARIES * exactly("mean,sd,median,lower,upper", {})


def jobs():
    output, slowest = max(times(), key=lambda row: row[1])
    yield f"the slowest exact output of a robust MAP prior ({output})", slowest, "20 exact summaries", summaries(), 1


if __name__ == "__main__":
    print(machine(), end="\n\n")
    print_heading("output", "time", "20 summaries over that")
    yardstick = summaries()
    for output, time in times():
        print_row(output, spelt(time), f"{yardstick / time:.2f}×")
