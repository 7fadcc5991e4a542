"""Users' formulas are read as their own language reads them, or refused with their line."""

import functools
import importlib.util
import json
import math
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest
from flint import ctx, fmpq
from scipy.stats import norm as gaussian
from support import ROOT

from loghr_exact.errors import InputError, UndefinedError
from loghr_exact.numeric.balls import Balls
from loghr_exact.numeric.floats import FLOATS
from loghr_exact.syntax.evaluating import evaluate, inverse
from loghr_exact.syntax.names import TheirNames
from loghr_exact.syntax.reading import read_program, read_text
from loghr_exact.syntax.tree import Call, Name, Number, names_in

STANDARD = NormalDist()


def run(program, **inputs):
    """The last value of each name. One that is undefined is left out."""
    defaults = {name: default for name, default in (program.parameters or {}).items() if default}
    values = {name: evaluate(default, inputs, FLOATS) for name, default in defaults.items()} | inputs
    for step in program.assignments:
        try:
            values[step.name] = evaluate(step.value, values, FLOATS)
        except (UndefinedError, KeyError):
            values.pop(step.name, None)
    return values


# SAS was not run. These follow its manual's "Order of evaluation in compound expressions" and its functions' pages.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-a**2", -4),
        ("a**b**a", 512),
        ("a**-1*b", 1.5),
        ("-b><-b", 3),
        ("a*b<>4", 8),
        ("a><b+1", 3),
        ("a<>1**b", 2),
        ("a**1<>b", 8),
        ("b/a/a - a - 1", -2.25),
        ("1 < b < a", 0),
        ("B GT a Ge 2", 1),
        ("a = 2", 1),
        ("not a = 1", 0),
        ("a ^= 2 or b ne 2 and a lt 0", 0),
        ("a = 2 | b = 0 & a = 0", 1),
        ("PROBNORM(a) + probit(.3)", STANDARD.cdf(2) + STANDARD.inv_cdf(0.3)),
        ("cdf('NORMAL', 1, a, b)", NormalDist(2, 3).cdf(1)),
        ('SDF("Normal", 1, a)', 1 - NormalDist(2).cdf(1)),
        ("pdf('gauss', 1, a, b)", NormalDist(2, 3).pdf(1)),
        ("logpdf('normal', 1, a, b)", math.log(NormalDist(2, 3).pdf(1))),
        ("logsdf('normal', 1) - logcdf('normal', 1)", math.log(STANDARD.cdf(-1) / STANDARD.cdf(1))),
        ("quantile('normal', 0.1, a, b)", NormalDist(2, 3).inv_cdf(0.1)),
        ("squantile('normal', 0.1, a, b)", NormalDist(2, 3).inv_cdf(0.9)),
        ("logistic(a) * constant('PI')", math.pi / (1 + math.exp(-2))),
        ("ifn(a > b, 1, max(a, b, 1)) /* ; */ + sum(a, b) + 1e1", 18),
    ],
)
def test_sas_expressions(text, expected):
    assert run(read_text(f"Y = {text};", "sas"), a=2.0, b=3.0)["y"] == pytest.approx(expected)


BRANCHING = {
    "r": """
        library(stats)  # y <- 0
        K = 10
        f <- function(x, shift = K / 2) {
          stopifnot(x < 9)
          if (x < 0) return(c(y = -1, x = shift))
          a <- b <- x
          if (a > 2) { a <- 0; a + 1 -> b }
          else if (a > 1)
            b = b +
              K
          cat("a is", a, "\\n")
          result <- data.frame(y = a + b, x = shift)
          result
        }
        shown <- f(1); print(round(shown$y, 2))
        """,
    "python": '''
"""y = 0"""
K = 10
def f(x: float, *, shift=K / 2):
    assert x < 9
    if x < 0:
        return dict(y=-1, x=shift)
    a = b = x
    if a > 2:
        a, b = 0, a / a
    elif a > 1:
        b += K
    print(f"{a:.2f}")
    return {"x": shift, "y": a + b + 0 * x}
if __name__ == "__main__":
    shown = f(1)
    print(shown)
''',
    "sas": """
        data out (keep = x y); set in;
          * it's y = 0;
          A = x; b = X;
          if x < 0 then y = -1; * a comment in front of else;
          else if x < 9 then do;
            if a > 2 then do; a = 0; b = a + 1; end;
            else if a > 1 then b = b + 10;
            y = a + b;
          end;
          x = 5; put y= "; y = 0;"; format y 8.3; output;
        run;
        proc print data=out; var y; run;
        """,
}


@pytest.mark.parametrize("language", BRANCHING)
@pytest.mark.parametrize(("x", "y"), [(-3.0, -1), (0.5, 1), (1.5, 13), (4.0, 1), (9.0, None)])
def test_branches_returns_and_stops(language, x, y):
    values = run(read_text(BRANCHING[language], language), x=x)
    assert values.get("y") == y
    assert y is None or values["x"] == 5


@pytest.mark.parametrize(
    ("language", "text", "y"),
    [
        ("python", "a, y = 1, 2\na, y = y, a", 1),
        ("python", "if x > 0:\n  x = -1\n  y = 1\nelse:\n  y = 2", 1),
        ("python", "if x > 5:\n  y = 1", None),
        ("python", "from math import log as exp\ny = exp(1)", 0),
        ("python", "from numpy import *\npower = 3\ny = power", 3),
        ("python", "from math import *\ny = tau", 2 * math.pi),
        ("python", "from statistics import NormalDist\nN = NormalDist()\ny = N.cdf(0)", 0.5),
        ("python", "def y(x):\n  y = x\n  return 2 * y", 4),
        ("python", "def f(x):\n  y = x\n  if x > 1:\n    raise ValueError\n  return y", None),
        ("r", "y <- 1\n-1", 1),
        ("r", "y <- (1\n-1)", 0),
        ("r", "y <- 1; y<-2; y< -3", 2),
        ("r", "pi <- 3; T <- 0; y <- pi + pnorm(x, x, lower.tail = T) + T", 3.5),
        ("r", "max <- 3; y <- max(max, 1)", 3),
        ("r", "y <- if (x > 1) { a <- 2; a * x } else 0", 4),
        ("r", "f <- function(x, s = x * 2) list(y = s + x)", 6),
        ("r", "y <- dnorm(0, sd = -x)", None),
        ("sas", "put = 1; end = 2; if /* c */ = 3; y = put + end + if;", 6),
        ("sas", "y = 0; if x > 5 then if x > 6 then y = 1; else y = 2;", 0),
        ("sas", "data a; input x; y = x; datalines;\n1\n;\nrun;", 2),
    ],
)
def test_what_could_be_misread(language, text, y):
    assert run(read_text(text, language), x=2.0).get("y") == y


@pytest.mark.parametrize(("language", "text"), [("r", "y = %s"), ("python", "é = 0; y = %s"), ("sas", "y = %s;")])
@pytest.mark.parametrize("number", ["0.1", "1.9599639845400540000001", "1e-300", ".5", "2."])
def test_a_number_is_the_decimal_that_is_written(language, text, number):
    assert read_text(text % number, language).assignments[-1].value == Number(Fraction(number))


REFUSED = {
    "r": [
        "for (i in 1:3) y <- y + 1",
        "qnorm <- function(p) 1.96",
        "`+` <- function(a, b) a - b",
        "y <<- 1",
        "print(y <- 2)",
        "print((y = 2))",
        "assign('y', 2)",
        "source('other.R')",
        "y[1] <- 2",
        "y <- c(1, 2); z <- y",
        "y <- max(1, 2, na.rm = TRUE)",
        "y <- pnorm(1, lo = FALSE)",
        "y <- pnorm(1, sd = 1, sd = 2)",
        "y <- mine::pnorm(1)",
        "y <- 5 %% 2",
        "y <- if (x > 0) 1",
        "y <- Inf",
        "f <- function(a, b = a) { a <- 1; b }",
        "f <- function(a) a + unknown",
        "f <- function(a) { exp <- function(x) x; exp(a) }",
        "f <- function(a) { if (a > 0) return(list(y = 1)); list(z = 1) }",
        "f <- function(a) { y <- a; if (a > 0) y }",
        "f <- function(a) a * x; x <- 2",
        "y <- (1",
    ],
    "python": [
        "while x: y = 1",
        "y = x ^ 2",
        "y = x // 2",
        "y = x or 2",
        "y = x < 1 | 2",
        "y = 0x10",
        "y = 1j",
        "print(y := 2)",
        "exec('y = 2')",
        "exp = abs; y = exp(1)",
        "import math; math.pi = 3",
        "from mine import exp; y = exp(1)",
        "from mine import *",
        "from numpy import max; y = max(1, 0)",
        "import numpy; y = numpy.log(1, 2)",
        "from math import pi as x",
        "from math import tau; y = tau; tau = 1",
        "from scipy.stats import norm; y = norm.cdf(1, 2, loc=3)",
        "def f(a): return a, 2 * a",
        "def f(a): x = x + a; return x",
        "def f(a, b=a): return b",
        "def f(a): yield a",
        "return 1",
        "y = (",
    ],
    "sas": [
        "do i = 1 to 3; y = i; end;",
        "y + 1;",
        "retain y 0;",
        "set other;",
        "if x > 0;",
        "if x > 0 then output;",
        "output; y = 1;",
        "run; y = 1;",
        "data second;",
        "length y 3;",
        "rename x = y;",
        "y = x &z;",
        "put %hidden;",
        "%let z = 1;",
        "y = x ^ 2;",
        "y = .;",
        "y = x = 1 = 1;",
        "y = cdf('t', 1, 2);",
        "y = 1 /* open",
    ],
}


@pytest.mark.parametrize(("language", "text"), [(name, text) for name, texts in REFUSED.items() for text in texts])
def test_anything_else_is_refused_with_its_line(language, text):
    with pytest.raises(InputError, match=r"line 3: .*validate"):
        read_text("x = 1;\r\n\r\n" + text, language)


@pytest.mark.parametrize("language", REFUSED)
@pytest.mark.parametrize(
    "value",
    [
        "1e999999",
        "1e-999999999999",
        "9**9**9",
        "x**1e9",
        "(9**99)**99",
        "9**9; z = 9**y",
        "0." + "1" * 200,
        "+".join("x" * 3000),
        "-" * 3000 + "x",
        "exp(" * 150 + "x" + ")" * 150,
    ],
    ids=lambda value: value[:12],
)
def test_limits(language, value):
    with pytest.raises(InputError, match=r"limit|outside"):
        read_text(f"y = {value};", language)


@pytest.mark.parametrize(
    "text",
    [
        "y <- " + "qlogis(" * 40 + "x" + ")" * 40,
        "f <- function(x) {" + "if (x > 0) { if (x > 1) return(1) }\n" * 60 + "2 }",
        "f <- function(x) {" + "if (x > 0) return(1)\n" * 900 + "2 }",
        "a <- 1\n" + "a <- a * a\n" * 60 + "f <- function(x) a",
    ],
    ids=["arguments", "branches", "returns", "constants"],
)
def test_short_texts_that_would_expand_without_end(text):
    with pytest.raises(InputError, match="limit"):
        read_text(text, "r")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "a.SAS").write_bytes("* café;\r\nY = X;\r\n".encode(encoding))
    program = read_program(tmp_path / "a.SAS")
    assert [(step.name, step.value, step.line) for step in program.assignments] == [("y", Name("x"), 2)]
    assert program.ignores_case


FILES = ROOT / "tests" / "formula_files"


@pytest.mark.parametrize(
    "entry", json.loads((FILES / "index.json").read_text("utf-8")), ids=lambda entry: entry["file"]
)
def test_files_written_from_the_tutorials(entry):
    if entry["refused_at_line"]:
        with pytest.raises(InputError, match=f"line {entry['refused_at_line']}: "):
            read_program(FILES / entry["file"])
    else:
        assert read_program(FILES / entry["file"]).assignments


def test_files_that_are_refused(tmp_path):
    (tmp_path / "large.R").write_text("#" * 50_001)
    for source, reason in [("large.R", "limit"), ("a.txt", "must end in"), ("absent.py", "absent.py")]:
        with pytest.raises(InputError, match=reason):
            read_program(tmp_path / source)


def test_a_function_object_is_read_with_what_its_names_stand_for():
    exp, half = math.log, 0.5

    def theirs(x, level=0.95):
        return {"y": exp(x) * half + gaussian.isf(level, scale=np.pi)}

    program = read_program(theirs)
    assert program.parameters == {"x": None, "level": Number(Fraction(95, 100))}
    assert run(program, x=2.0)["y"] == pytest.approx(theirs(2.0)["y"])
    assert run(read_program(lambda x: 2 * x), x=2.0)["result"] == 4


def test_a_wrapper_is_not_taken_for_what_it_wraps():
    def inner(x):
        return x

    for wrapper in (functools.wraps(inner)(lambda x: 2 * inner(x)), functools.partial(inner), functools.cache(inner)):
        with pytest.raises(InputError):
            read_program(wrapper)


def test_a_source_that_was_edited_after_loading_is_refused(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x - 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    path.write_text("def f(x):\n    return x + 1\n")
    with pytest.raises(InputError, match="load it again"):
        read_program(module.f)


def test_their_names():
    names = TheirNames.from_texts(["Power (n=100, %) = 100*power", "m=mean"]).expressions
    assert names == {"Power (n=100, %)": Call("multiply", (Number(100), Name("power"))), "m": Name("mean")}
    assert names_in(TheirNames({"v": "b*a + b"}).expressions["v"]) == ("b", "a")


@pytest.mark.parametrize("texts", [["a"], ["=a"], ["a="], ["a=b c"], ["a=f(b)"], ["a=9^9^9"], ["a=b", "a=c"]])
def test_bad_names(texts):
    with pytest.raises(InputError):
        TheirNames.from_texts(texts)


@pytest.mark.parametrize(
    "ours", ["1-w", "w-1", "exp(-w)", "100*w", "w^2", "1/w**2", "w/3+1", "2^w", "sqrt(w)", "w^3", "qnorm(w, 1, 2)"]
)
def test_the_inverse_gives_our_value_back(ours):
    expression = TheirNames({"v": ours}).expressions["v"]
    theirs = evaluate(expression, {"w": 0.3}, FLOATS)
    assert evaluate(inverse(expression, "v"), {"v": theirs}, FLOATS) == pytest.approx(0.3)


@pytest.mark.parametrize("ours", ["w*w", "w+u", "1", "abs(w)", "0*w", "max(w, 1)"])
def test_what_has_no_inverse(ours):
    with pytest.raises(InputError, match="undone"):
        inverse(TheirNames({"v": ours}).expressions["v"], "v")


def test_rational_arithmetic_stays_exact_in_balls():
    expressions = TheirNames({"a": "1 - 0.1*w^-2", "b": "exp(w)^1.5", "c": "log(-w)"}).expressions
    with ctx.workprec(100):
        balls, values = Balls(100, 50), {"w": fmpq(1, 3)}
        assert evaluate(expressions["a"], values, balls) == fmpq(1, 10)
        assert evaluate(expressions["b"], values, balls).overlaps(balls.exp(fmpq(1, 2)))
        with pytest.raises(UndefinedError):
            evaluate(expressions["c"], values, balls)
