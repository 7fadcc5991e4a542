"""What a report's figures mean, and what to do about each kind of failure. The text and the page share these words."""

from typing import Literal

from ..verdicts.reading_claims import BAD_TRIALS, NO_SUCH_VALUE
from ..verdicts.tolerance import Tolerance

SourceKind = Literal["file", "command", "function"]

CHECKSUM_OF: dict[SourceKind, str] = {
    "file": "the results file",
    "command": "what the command printed",
    "function": "the cases and the function's answers, as CSV",
}
DIGITS = (
    "Correct digits count how far a value matches the true one: 3 is an error of one part in a thousand, "
    "and 9 is one part in a billion."
)
OUT_OF_RANGE_STEP = (
    "No tolerance covers a value that cannot occur, such as a probability above 1. "
    "If only rounding carries it past the end, as in a sum of weights, clip it to the range."
)
UNEXPLAINED_STEP = (
    "Take the command that is printed under a failing case, and run it with --outputs all. Compare the program's steps "
    "with it in order: first the weights, means and variances, then what is computed from them. "
    "`loghr-exact explain OUTPUT` defines an output. If the program approximates on purpose, state its accuracy with "
    "--rtol or --atol. If it samples, give its Monte Carlo errors in columns such as mean_mcse, "
    "or its number of trials as in power_nsim=10000."
)
EVENTS_STEP = (
    "events_needed is the fewest events from which every larger number has the power. Under an optimistic prior, "
    "power can fall before it rises, so a program that stops at the first number that has it gives too few."
)
ROBUST_STEP = (
    "Every failure is in a case that has borrow_weight. If the program does not offer robustification, "
    "test it on the vectors made with --without robustification."
)
_LEAVE_OUT = "If the program does not offer an output, name those that it does with --outputs."
_NO_VALUE_STEP = f"The program gave no value where there is one. Run it on a case below to see why. {_LEAVE_OUT}"
_MISSING_STEPS = {
    "empty": _NO_VALUE_STEP,
    "NaN": _NO_VALUE_STEP,
    "no such column": f"Add the column under the output's name, or map yours to it with --column. {_LEAVE_OUT}",
    "no row with this id": "Give one row for every vector, and keep its id unchanged.",
    "not a number": "Write each value as a plain number, such as 0.0123 or 1.23e-2, with no other text in its cell.",
    "a bound, which only --printed reads": "Write the value in full, or add --printed to accept bounds such as <.0001.",
    "its Monte Carlo error is not a finite number, 0 or more": "Correct the _mcse cell beside it, or leave it empty.",
    BAD_TRIALS: "Correct the _nsim cell beside it, or leave it empty.",
    NO_SUCH_VALUE: "Check the expression in --column against the cell.",
    "the true value could not be established, so this is unjudged": (
        "This is a limit of loghr-exact, and says nothing against the program. Check these values by other means."
    ),
}
_STOPPED_STEP = (
    "The program stopped, or ran out of time, before it answered. Run it on a case below to see why; "
    "if it is only slow, raise --timeout."
)


def step_for_missing(reason: str) -> str:
    """Any other reason is the program's own error message, or a timeout."""
    return _MISSING_STEPS.get(reason, _STOPPED_STEP)


def agreement_rule(tolerance: Tolerance) -> str:
    allowances = [f"{tolerance.rtol:g} times the true value's size"] if tolerance.rtol else []
    allowances += [f"{tolerance.atol:g}"] if tolerance.atol else []
    allowances += ["half a unit of its last printed digit"] if tolerance.printed else []
    own = f" Some outputs have their own: {', '.join(tolerance.by_output_options)}." * bool(tolerance.by_output_options)
    if not allowances:
        return f"A value agrees only if it equals the true one.{own}"
    return f"A value agrees if it differs from the true one by at most {', plus '.join(allowances)}.{own}"
