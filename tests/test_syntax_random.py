"""Random formulas are read to the values that R and Python compute, and no text breaks a reader."""

import math
import random
import shutil
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from test_syntax import BRANCHING, REFUSED, run

from loghr_exact.errors import InputError
from loghr_exact.syntax.reading import read_text
from loghr_exact.syntax.tree import ARGUMENT_COUNTS, CONDITIONS, Call

COUNT = 600
INPUTS = {"a": 0.37, "b": 1.21, "c": -0.83}
ATOMS = ["a", "b", "c", "0.3", "2", "1.5e0", ".7"]
# Each @ is another formula, put in without brackets, so that the language's own precedence decides.
SHARED = "@ + @; @ - @; @ * @; @ / @; @ ** @; -@; +@; (@); abs(@); min(@, @); max(@, @, @); (@ < @); (@ >= @)"
R_FORMS = f"""{SHARED}; @^@; @ -\n @; if (@ > @) @ else @; ifelse(@ <= @ | @ > @ & @ != @, @, @); (!@ < @); pi; {{@}}
; ifelse(no = @, @ > 0 && @ < 1, @); exp(@); log(@); log(@, base = b); log1p(@); expm1(@); sqrt(@); log10(@); log2(@)
; dnorm(@, @, b); dnorm(sd = a, @, log = TRUE); pnorm(@, lower = F); pnorm(@, @, b, FALSE, TRUE); pnorm(mean = @, @)
; qnorm(a, @, b, lower.tail = FALSE); stats::qnorm(c, @, log.p = T); plogis(@, @, b, FALSE); qlogis(a, @, scale = b)
; sum(@, @); prod(@, @); pmin(@, @)"""
PYTHON_FORMS = f"""{SHARED}; (@ if @ > @ else @); @ if a > @ else c; (@ < @ <= @); (not @ < @); math.pi; np.e; pow(@, 2)
; np.where((@ < @) | (@ > @) & (@ != @), @, @); (1 if @ > 0 and @ < 1 or @ > 2 else @); math.exp(@); math.log(@, b)
; np.log(@); np.log1p(@); math.expm1(@); np.sqrt(@); math.erf(@); math.erfc(@); sp.erfinv(a); sp.erfcinv(a)
; sp.logit(a); sp.expit(@); sp.ndtr(@); sp.ndtri(a); sp.log_ndtr(@); norm.pdf(@, @, b); norm.logpdf(@, scale=a)
; norm.cdf(@, loc=@); norm.sf(@, @, b); norm.logsf(@); norm.logcdf(@); norm.ppf(a, @, b); norm.isf(a, @, b)
; norm(@, b).sf(@); NormalDist(@, sigma=b).inv_cdf(a); NormalDist().pdf(@); np.clip(@, @, @); np.logaddexp(@, @)
; math.hypot(@, @); np.square(@); np.maximum(@, @)"""
IMPORTS = """import math, numpy as np, scipy.special as sp
from scipy.stats import norm
from statistics import NormalDist
"""


def formula(forms, chance, depth=3):
    if not depth or chance.random() < 0.1:
        return chance.choice(ATOMS)
    choices = (forms if chance.random() < 0.6 else SHARED).split(";")
    first, *rest = chance.choice(choices).strip().split("@")
    return first + "".join(formula(forms, chance, depth - 1) + piece for piece in rest)


def assert_same(language, texts, theirs, preamble=""):
    """Wherever both have a value. R and NumPy also reach one by way of an infinity, which is undefined here."""
    compared = 0
    for text, value in zip(texts, theirs, strict=True):
        try:
            ours = run(read_text(f"{preamble}y = {text}", language), **INPUTS).get("y")
        except (OverflowError, InputError):
            continue
        if ours is not None and value is not None:
            assert ours == pytest.approx(value, rel=1e-7, abs=1e-9), text
            compared += 1
    assert compared > 0.6 * COUNT


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_computes_what_is_read(tmp_path):
    chance = random.Random(1)
    texts = [formula(R_FORMS, chance) for _ in range(COUNT)]
    lines = [f"{name} <- {value}" for name, value in INPUTS.items()]
    lines += [f'cat(sprintf("%.17g\\n", as.numeric(tryCatch({{y = {text}}}, error = \\(e) NaN))))' for text in texts]
    (tmp_path / "all.R").write_text("\n".join(lines))
    printed = subprocess.run(["Rscript", tmp_path / "all.R"], capture_output=True, text=True, check=True).stdout
    assert_same("r", texts, [math.nan if word == "NA" else float(word) for word in printed.split()])


@pytest.mark.filterwarnings("ignore")
def test_python_computes_what_is_read():
    chance = random.Random(2)
    texts = [formula(PYTHON_FORMS, chance) for _ in range(COUNT)]
    scope = dict(INPUTS)
    exec(IMPORTS, scope)

    def value(text):
        with suppress(ArithmeticError, ValueError, TypeError):
            return float(eval(text, scope))

    assert_same("python", texts, map(value, texts), IMPORTS)


def assert_well_formed(expression, is_condition=False):
    assert (getattr(expression, "function", None) in CONDITIONS) == is_condition
    if isinstance(expression, Call):
        assert len(expression.arguments) == ARGUMENT_COUNTS[expression.function]
        for place, argument in enumerate(expression.arguments):
            joins = expression.function in ("both", "either", "negation")
            assert_well_formed(argument, joins or (expression.function, place) == ("where", 0))


@pytest.mark.parametrize("language", BRANCHING)
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_any_text_is_read_or_refused(language, data):
    text = data.draw(st.sampled_from([BRANCHING[language]] * 20 + REFUSED[language]))
    pieces = st.sampled_from(" ".join([text, *REFUSED[language]]).split()) | st.text(st.characters(), max_size=3)
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(text)))
        text = text[:start] + data.draw(pieces) + text[start + data.draw(st.integers(0, 6)) :]
    with suppress(InputError):
        for step in read_text(text, language).assignments:
            assert_well_formed(step.value)
