"""Experts' judgements, their feedback and their pools, from Python, from files and on the command line."""

import csv
import io
import json
import math
import pickle
from fractions import Fraction
from statistics import NormalDist

import pytest
from openpyxl import Workbook

import loghr_exact as lx

ASH = lx.Expert("Ash", hr=["0.5", "0.7", "0.95"], p=["0.05", "0.5", "0.95"])
BIRCH = lx.Expert("Birch", hr=["0.7", "0.8", "0.95"], p=["0.25", "0.5", "0.75"])
QUANTILES = "expert,hr,p\nAsh,0.5,0.05\nAsh,0.7,0.5\nAsh,0.95,0.95\nBirch,0.7,0.25\nBirch,0.8,0.5\nBirch,0.95,0.75\n"
WEIGHTED = "expert,hr,p,weight\nAsh,0.5,5,2\n,0.7,50,\n,0.95,95,\nBirch,0.7,25,1\n,0.8,50,\n,0.95,75,\n"
BINS = "expert,lower,upper,chips\n"
STUDIES = "study,loghr,se,discount\nAsh,-0.4,0.1,0.5\nBirch,-0.1,0.2,25%\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (path := tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return path

    return save


def weighted(*weights):
    return [lx.Expert.of(e.name, e.judgements, w) for e, w in zip((ASH, BIRCH), weights, strict=True)]


def pairs(*texts):
    return tuple(tuple(map(Fraction, text.split())) for text in texts)


def test_judgements_are_exact_and_sorted():
    expert = lx.Expert("Ash", hr=["0.95", "0.5", "0.7"], p=["0.95", "0.05", "1/2"])
    assert expert.judgements == pairs("0.5 0.05", "0.7 0.5", "0.95 0.95")
    assert expert == ASH == pickle.loads(pickle.dumps(ASH))
    assert expert.flip().prior.mean() == -ASH.prior.mean()


@pytest.mark.parametrize(
    ("first", "chips", "mean", "sd"),
    [(3, [0, 1, 3, 6, 5, 3, 2, 0], -0.3541108, 0.1932421), (4, [2, 5, 0, 8, 4, 1], -0.3593939, 0.2307036)],
)
def test_chips_are_fitted_as_in_shelf(first, chips, mean, sd):
    """The figures minimise SHELF's log-normal error at the edges that its roulette keeps."""
    edges = [Fraction(first + j, 10) for j in range(len(chips) + 1)]
    prior = lx.Expert.from_chips("Ash", edges[:-1], edges[1:], chips).prior
    assert (prior.mean(), prior.std()) == pytest.approx((mean, sd), abs=2e-7)


def test_feedback_is_what_the_fitted_normal_implies():
    normal = NormalDist(ASH.prior.mean(), ASH.prior.std())

    def ratios(*ps):
        return pytest.approx([math.exp(normal.inv_cdf(p)) for p in ps], rel=1e-12)

    feedback = ASH.feedback("0.8", "above")
    assert [j.fitted_p for j in feedback.judgements] == pytest.approx(
        [normal.cdf(math.log(x)) for x in (0.5, 0.7, 0.95)]
    )
    assert [j.fitted_hr for j in feedback.judgements] == ratios(0.05, 0.5, 0.95)
    assert list(feedback.quartiles) == ratios(0.25, 0.5, 0.75)
    assert [*feedback.interval_90, *feedback.interval_95] == ratios(0.05, 0.95, 0.025, 0.975)
    assert feedback.prob_benefit == pytest.approx(1 - normal.cdf(math.log(0.8)))
    assert "(hr above 0.8)" in str(feedback)
    assert feedback.warning is None


@pytest.mark.parametrize(
    ("hr", "p", "named"),
    [
        ([0.5, 0.6, 1.0, 1.1], [0.1, 0.45, 0.55, 0.9], "a hazard ratio of"),
        ([0.6, 0.7, 0.8, 2], [0.25, 0.5, 0.75, 0.99], "puts 1% above a hazard ratio of 2,"),
    ],
)
def test_a_bad_fit_is_told(hr, p, named):
    feedback = lx.Expert("Ash", hr, p).feedback()
    assert named in feedback.warning
    assert feedback.warning in str(feedback)


def test_pools():
    (m1, v1), (m2, v2) = ((e.prior.mean(), e.prior.var()) for e in (ASH, BIRCH))
    linear, log = lx.pool(weighted(3, 1)), lx.pool(weighted("75%", "25%"), "log")
    assert lx.pool([ASH, BIRCH]).weights() == [0.5, 0.5]
    assert linear.weights() == [0.75, 0.25]
    assert linear.mean() == pytest.approx(0.75 * m1 + 0.25 * m2, rel=1e-14)
    assert 1 / log.var() == pytest.approx(0.75 / v1 + 0.25 / v2, rel=1e-14)
    assert log.mean() / log.var() == pytest.approx(0.75 * m1 / v1 + 0.25 * m2 / v2, rel=1e-14)
    assert "the weights 3, 1 were rescaled" in repr(linear)
    assert "rescaled" not in repr(log)
    for how in ("linear", "log"):
        assert lx.pool(weighted(0, 5), how).interval() == BIRCH.prior.interval()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lx.Expert("Ash", [0.5, 0.7], [0.5, 0.1]), r"expert Ash, p\[1\]: out of order"),
        (lambda: lx.Expert("Ash", [0.5, 0.7], [0.5]), "hr has 2, p has 1"),
        (lambda: lx.Expert("Ash", 0.5, 0.5), "must be a list"),
        (lambda: lx.Expert("Ash", range(1, 52), [0.5] * 51), "at most 50"),
        (lambda: lx.pool(weighted(1, None)), "Birch has no weight"),
        (lambda: lx.pool(weighted(0, 0)), "weight is 0"),
        (lambda: lx.pool([ASH], "mean"), "linear"),
        (lambda: lx.pool([ASH.prior]), "must be an Expert"),
        (lambda: lx.pool([]), "0 entries"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(lx.InputError, match=message):
        call()


@pytest.mark.parametrize(
    "text",
    [
        QUANTILES,
        "Workshop\n\n" + QUANTILES.replace(",", ";").replace(".", ","),
        "P,HR,Expert,remark\n95%,0.95,Ash,sure\n75,0.95,Birch,\n5%,0.5,ash.,\n25,0.7,Birch,\n50%,0.7,Ash,\n50,0.8,Birch,\n",
        "expert,5%,lower quartile,Median,0.75,95th percentile\nAsh,0.5,,0.7,,0.95\nBirch,,0.7,0.8,0.95,NA\n",
    ],
)
def test_layouts_of_quantiles(saved, text):
    assert lx.read_experts(saved(text)) == [ASH, BIRCH]


def test_a_workbook_with_merged_names(tmp_path):
    book = Workbook()
    for row in csv.reader(io.StringIO(WEIGHTED)):
        book.active.append([float(cell) if cell[:1].isdigit() else cell or None for cell in row])
    book.active.merge_cells("A2:A4")
    book.save(path := tmp_path / "experts.xlsx")
    assert lx.read_experts(path) == weighted(2, 1)
    book.active.row_dimensions[3].hidden = True
    book.save(path)
    with pytest.raises(lx.InputError, match="row 3 is hidden"):
        lx.read_experts(path)


@pytest.mark.parametrize("first", ["0.4,0.5", ",0.5", "0,0.5", "-inf,0.5", "<0.5,", ",< 0.5", "<0.5,0.5", "0,<0.5"])
@pytest.mark.parametrize("last", ["0.9,1", "0.9,", "0.9,Inf", ">0.9,", ",>0.9", "≥0.9,inf", ">0.9,∞"])
def test_open_bins(saved, first, last):
    (expert,) = lx.read_experts(saved(f"{BINS}Ash,{last},1\nAsh,{first},2\nAsh,0.5,0.9,7\n"))
    assert expert.judgements == pairs("0.5 0.2", "0.9 0.9")


@pytest.mark.parametrize("empty", ["", ",0.6,0.7,0\n", ",0.6,0.7,\n"])
def test_an_empty_bin_or_a_gap(saved, empty):
    (expert,) = lx.read_experts(saved(f"{BINS}Ash,0.4,0.5,0\n,0.5,0.6,2\n{empty},0.7,0.8,5\n,0.8,0.9,3\n,0.9,1,0\n"))
    assert expert.judgements == pairs("0.6 0.2", "0.7 0.2", "0.8 0.7")


def test_both_kinds_in_one_table(saved):
    text = "expert,hr,p,lower,upper,chips\nAsh,0.5,5%,,,\n,0.9,95%,,,\nElm,,,,0.5,1\n,,,0.5,0.9,18\n,,,0.9,,1\n"
    ash, elm = lx.read_experts(saved(text))
    assert ash.judgements == elm.judgements == pairs("0.5 0.05", "0.9 0.95")


def test_options(saved):
    path = saved("who,round,ratio,p\nAsh,1,0.4,0.1\n,1,0.8,0.9\nAsh,2,0.5,0.1\n,2,2,0.95\nElm,2,1,0.5\n,2,2,0.6\n")
    columns = {"who": "expert", "ratio": "hr"}
    (ash,) = lx.read_experts(path, columns=columns, where={"round": 2, "who": "Ash"}, flip=["ash"])
    assert ash.judgements == pairs("0.5 0.05", "2 0.9")
    with pytest.raises(lx.InputError, match="column round divides the rows of expert Ash into 2 sets"):
        lx.read_experts(path, columns=columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (QUANTILES.replace("0.8,0.5", "0.8,0.2"), "row 6, column p, expert Birch: out of order"),
        (
            QUANTILES.replace("0.8,0.5", "0.7,0.5"),
            "row 6, column hr, expert Birch: the hazard ratio 0.7 is given twice",
        ),
        (QUANTILES + "Elm,0.7,0.5\n", "row 8, column p, expert Elm: too few"),
        (QUANTILES.replace("0.8,0.5", "0.8,"), "row 6, column p, expert Birch"),
        (QUANTILES.replace("0.8,0.5", "-0.2,0.5"), "row 6, column hr, expert Birch: .* not its log"),
        (QUANTILES.replace("0.75", "1"), "row 7, column p, expert Birch: .* no ends"),
        (QUANTILES.replace("0.75", "75"), "row 7, column p, expert Birch: 75 looks like a percentage"),
        (QUANTILES.replace("Ash,0.5,", ",0.5,"), "row 2, column expert: empty"),
        (QUANTILES.replace("Ash,0.7,", "NA,0.7,"), "row 3, column expert: NA could be a name"),
        (QUANTILES.replace("Birch", "Pooled"), "row 5: Pooled looks like a summary"),
        (WEIGHTED.replace("25,1", "25,"), "row 5, column weight, expert Birch: empty"),
        (WEIGHTED.replace("75,", "75,2"), "row 7, column weight, expert Birch: 2 differs"),
        (WEIGHTED.replace("25,1", "25,-1"), "row 5, column weight, expert Birch: weight = -1"),
        (WEIGHTED.replace("25,1", "25,50%"), "row 2, column weight: 2 has no % sign"),
        (WEIGHTED.replace("weight", "wieght"), "is wieght the column weight"),
        (BINS + "Ash,0.5,0.7,1\n,0.6,0.8,2\n,0.8,0.9,1\n", "row 3, column lower, expert Ash: .* overlaps"),
        (BINS + "Ash,0.5,0.6,1\n,0.7,0.6,2\n,0.8,0.9,1\n", "row 3, column upper, expert Ash: .* out of order"),
        (BINS + "Ash,0.5,0.6,5\n,0.6,0.7,0\n,0.7,0.8,5\n", "row 4, column chips, expert Ash: too few bins"),
        (BINS + "Ash,0.5,0.6,5\n,0.6,0.7,-1\n,0.7,0.8,5\n", "row 3, column chips, expert Ash: chips = -1"),
        (BINS + "Ash,<0.5,0.6,5\n,0.6,0.7,1\n,0.7,0.8,5\n", "row 2, column lower, expert Ash: <0.5 is an open bin"),
        ("expert,5%,median,95%\nAsh,0.5,0.4,0.9\n", "row 2, column 5%, expert Ash: out of order"),
        ("expert,5%,best,95%\nAsh,0.5,0.7,0.9\n", "column best has numbers"),
        ("p,Ash,Birch\n0.05,0.5,0.6\n0.95,0.9,1.1\n", "under the headings expert,hr,p"),
        ("lower,upper,Ash,Birch\n0.5,0.6,1,2\n0.6,0.7,3,4\n", "expert,lower,upper,chips"),
    ],
)
def test_bad_tables(saved, text, message):
    with pytest.raises(lx.InputError, match=message):
        lx.read_experts(saved(text))


@pytest.mark.parametrize("how", ["linear", "log"])
@pytest.mark.parametrize("digits", [None, 60, 100])
def test_the_command_line_gives_pythons_digits(cli, saved, how, digits):
    line = f"eval mixture --pool {how} trial_loghr=-0.2 trial_se=0.1 --outputs mean,sd,median --format json"
    run = cli(line, "--experts", saved(WEIGHTED), *(["--digits", digits] if digits else []))
    (row,) = json.loads(run.out)
    posterior = lx.pool(weighted(2, 1), how).update(lx.Estimate("-0.2", se="0.1"))
    expected = [str(method(digits=digits)) for method in (posterior.mean, posterior.std, posterior.median)]
    assert [str(row[name]) for name in ("mean", "sd", "median")] == expected
    assert "the weights 2, 1 were rescaled" in run.err


def test_eval_gives_feedback(cli, saved):
    run = cli("eval mixture threshold_hr=0.8 benefit=above --experts", saved(QUANTILES))
    assert all(expert.feedback("0.8", "above").table in run.out for expert in (ASH, BIRCH))
    one = cli("eval elicit-quantiles --where expert=Ash --outputs mean --experts", saved(QUANTILES))
    assert one.out == f"mean  {ASH.prior.mean()}\n\n{ASH.feedback()}\n"


def test_typed_quantiles_get_feedback_and_the_warning(cli):
    given = enumerate([("0.6", "0.25"), ("0.7", "0.5"), ("0.8", "0.75"), ("2", "0.99")], 1)
    words = [f"prior_{name}_{j}={x}" for j, pair in given for name, x in zip(("hr", "p"), pair, strict=True)]
    table, machine = (cli(f"eval elicit-quantiles --format {form}", *words) for form in ("table", "csv"))
    assert "90% interval" in table.out
    assert len(machine.out.splitlines()) == 2
    assert table.err.count("fits badly") == machine.err.count("fits badly") == 1


def test_flips_on_the_command_line(cli, saved):
    for flips, experts in (("experts", [ASH.flip(), BIRCH.flip()]), ("experts --flip ash", [ASH, BIRCH.flip()])):
        run = cli(f"eval mixture --flip {flips} --format json --experts", saved(QUANTILES))
        assert json.loads(run.out)[0]["mean"] == lx.pool(experts).mean()


def test_the_pool_is_exported_without_the_names(cli, saved):
    path = saved(QUANTILES.replace("Ash", "*/ Ash"))
    rbest, stan = (cli(f"export mixture --to {to} --experts", path) for to in ("rbest", "stan"))
    means = [ASH.prior.mean(), BIRCH.prior.mean()]
    assert json.loads(rbest.out)["comp"] == [[0.5, 0.5], means, [ASH.prior.std(), BIRCH.prior.std()]]
    assert all(repr(mean) in stan.out for mean in means)
    assert "Ash" not in rbest.out + stan.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval normal --experts", "--experts does not apply to normal"),
        ("eval elicit-quantiles --experts", "has 2 experts"),
        ("eval mixture prior_mean_1=0 --experts", "given twice"),
        ("eval mixture --mixture x.json --experts", "not both"),
        ("eval mixture --flip Elm --experts", "Ash, Birch"),
        ("eval mixture --column x=p --experts", "has a column x"),
        ("eval mixture --pool log", "--pool log needs --experts"),
    ],
)
def test_bad_command_lines(cli, saved, line, message):
    run = cli(line, saved(QUANTILES))
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_discounts_from_a_file(cli, saved):
    def mean(*words):
        return json.loads(cli("eval power-studies --format json --studies", path, *words).out)[0]["mean"]

    path = saved(STUDIES)
    assert lx.read_discounts(path) == ["0.5", "0.25"]
    assert mean() == lx.power_prior(lx.read_estimates(path), discount=lx.read_discounts(path)).mean() == -11 / 30
    assert mean("discount_2=0") == -0.4
    assert mean("--where", "study=Birch") == -0.1
    assert mean("--column", "discount=note", "discount_1=1", "discount_2=1") == -0.34
    unused = cli("eval map-fixed overall_mean=0 overall_sd=2 heterogeneity=0.1 --studies", path)
    assert "map-fixed does not use the discounts" in unused.err


@pytest.mark.parametrize("cell", ["", "25", "half"])
def test_a_bad_discount_names_its_cell(saved, cell):
    with pytest.raises(lx.InputError, match="row 3, column discount"):
        lx.read_discounts(saved(STUDIES.replace("25%", cell)))
