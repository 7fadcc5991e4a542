"""What the columns of a table of results hold, by their usual headings or by what the user declares."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

from ..errors import InputError
from .cells import MISSING
from .tables import Table

DECLARABLE = (
    *("term", "study", "loghr", "se", "var", "hr", "lower", "upper", "level", "events", "allocation"),
    *("o_minus_e", "logrank_var", "z", "logrank_p", "sign", "discount", "note"),
)
"""The roles that `--column` may give a column."""
ESTIMATES = "loghr", "estimate", "hr", "text", "o_minus_e"
"""An `estimate` may be on either scale. A `text` is a hazard ratio with its interval, in one cell."""
OPEN_LIMITS, HR_LIMITS = ("lower", "upper"), ("hr_lower", "hr_upper")
"""The headings of open limits do not tell their scale."""
LIMITS = OPEN_LIMITS + HR_LIMITS
LABELS = "term", "study", "class", "level"
AS_NOTE = 'If it has no bearing, say so with --column "{}=note" (`columns` in Python and in an analysis file)'

# Headings as `key_of` spells them. A version 5 transport file cuts SAS's to 8 letters.
_SE_OF_LOG = "robustse secoef sei sete seloghr selnhr loghrse lnhrse seloghazardratio sebeta givse metase"
_ADJUSTMENT = "a|adj|adjusted|unadjusted|crude|stratified|unstratified|univariable|multivariable"
_ROLES = {
    "study": "study slab studlab studyname studyid studyorsubgroup trial trialname trialid",
    "term": "term covariate parameter paramete variable characteristic",
    "class": "classval0 classval",
    "loghr": "coef coefficient yi te loghr lnhr loghazardratio lnhazardratio parameterestimate beta b givmean metaes",
    "estimate": "estimate pointestimate effectestimate",
    "hr": "expcoef expb expbeta hazardratio hazardra hazratio hr",
    "se": f"{_SE_OF_LOG} robuststderr stderror stderr standarderror se",
    "var": "vi varloghr varlnhr loghrvar",
    "some_variance": "var variance v",
    "z": "z zval zvalue waldz",
    "statistic": "statistic",
    "null": "cmpto",
    "chisq": "chisq chisquare waldchisq",
    "p": "pvalue",
    "some_p": "p pval prz pz sig probchisq prchisq",
    "logrank_p": "logrankp",
    "sign": "sign",
    "events": "events deaths nevent nevents totalevents totaldeaths numberofevents",
    "allocation": "allocation",
    "discount": "discount discounts discountfactor a0",
    "o_minus_e": "oe ominuse observedminusexpected logrankoe",
    "logrank_var": "logrankvar logrankvariance varoe varianceofoe",
}
_NEVER_ALL_ZERO = (
    *("se", "var", "some_variance", "hr"),
    *("loghr se", "loghr var", "o_minus_e some_variance", "lower upper", "hr_lower hr_upper"),
)
_HEADINGS = {heading: role for role, headings in _ROLES.items() for heading in headings.split()}
_RATIO = "hr|hazardratio|expcoef|expb"
_ADJUSTED_RATIO = rf"(?:{_ADJUSTMENT})?(?:{_RATIO})(?:{_ADJUSTMENT})?"
_INTERVAL = "ci|cl|conf|confint|confidence|interval|limits?|bound"
_FILLER = rf"(?:{_RATIO}|{_INTERVAL}|coef|loghr|lnhr|wald|pl|profile|of|for|pct|c$)*"
_LOWER, _UPPER = "lower|low|lo|lb|ll|l|(?<=ci)start", "upper|high|hi|up|ub|ul|u|(?<=ci)end"
_LIMIT = re.compile(rf"{_FILLER}(?:(?P<lower>{_LOWER})|{_UPPER}){_FILLER}")
_BOTH_LIMITS = re.compile(rf"(?P<hr>{_ADJUSTED_RATIO})?(?:{_INTERVAL})+")
_LEVEL = re.compile(r"(?<![0-9])(?:0?[.,]([0-9]+)|([0-9]{2}(?:[.,_]?[0-9]+)?))(?![0-9])")
_DOT_BEFORE_LEVEL = re.compile(r"\.(?=[0-9]{2}\.[0-9])")
"""R's summary writes 97.5% as .97.5."""
_STATED_LEVEL = re.compile(r"[0-9]\s*%|(?<![0-9])(?:80|90|95|97[.,_]?5|99)(?![0-9])")
_PERCENTILE = re.compile(r"X?(?P<percent>[0-9]{1,2}(?:[.,][0-9]+)?)(?:\s*%|\.\.)|\[0\.[0-9]+|0\.[0-9]+\]")
"""As R's confint heads its limits, 2.5 % and 97.5 %, or statsmodels, [0.025 and 0.975]."""


def key_of(name: str) -> str:
    """A heading or term in lower case, without spaces and punctuation."""
    # R's data.frame writes exp(-coef) as exp..coef.
    return re.sub(r"[^a-z0-9]", "", re.sub(r"\(\s*[-−–]|(?<=^exp)\.\.", "minus", name.lower()))


def without_level(heading: str) -> str:
    """Its key, less a level such as 95%."""
    return key_of(_LEVEL.sub("", _DOT_BEFORE_LEVEL.sub(" ", heading)))


def same_name(name: str) -> str:
    """One spelling for names that differ only in letter case, spaces or the encoding of their letters."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def columns_headed(header: Sequence[str], heading: str) -> list[int]:
    return [index for index, own in enumerate(header) if same_name(own) == same_name(heading)]


def is_blank(cell: str) -> bool:
    """Also as tables mark a reference level."""
    return cell.lower() in MISSING or cell.lower().strip("-–—.") in ("", "ref", "reference")


def role_of(heading: str) -> str | None:
    # −log HR, O/E, O:E, se² and se (%) are not what their letters spell.
    if re.search(r"(?i)^[-−–]|[/²]|^o\s*:|^se\W*%", heading):
        return None
    if key_of(heading) in _HEADINGS:
        return _HEADINGS[key_of(heading)]
    if re.fullmatch(_ADJUSTED_RATIO, key_of(heading)):
        return "hr"
    words = without_level(heading)
    if (limit := _LIMIT.fullmatch(words)) and len(key_of(heading)) > 1:
        of_ratio = re.search(_RATIO, re.sub("loghr|lnhr", "", words))
        return "hr_" * bool(of_ratio) + ("lower" if limit["lower"] else "upper")
    if both := _BOTH_LIMITS.fullmatch(words):
        return "text" if both["hr"] else "interval"
    return None


class Headings:
    """`columns` maps the table's headings to the names of DECLARABLE. Those that the table lacks are passed over."""

    def __init__(self, table: Table, columns: Mapping[str, str]) -> None:
        self.table, self.keys = table, [key_of(heading) for heading in table.header]
        self.is_stata = "hazratio" in self.keys
        self.declared: dict[str, int] = {}
        for heading, name in columns.items():
            self._declare(heading, name)
        self.roles: dict[str, list[int]] = {}
        self._percentile_level: set[Decimal] = set()
        for index, heading in enumerate(table.header):
            if index not in self.declared.values() and (role := role_of(heading)):
                first = self.keys.index(self.keys[index])
                if first < index and table.columns[first] == table.columns[index]:
                    continue  # As where R's coefficients and limits are bound together.
                if first < index and role not in (*LABELS, "some_variance", "some_p"):
                    raise InputError(f"{table.source}: column {heading} appears twice; keep the one that is meant")
                self.roles.setdefault(role, []).append(index)
        self._find_paired_limits()
        self._drop_unused()
        self._settle_rivals()
        self._settle_texts()
        self._settle_variance()
        self._settle_o_minus_e()

    def _declare(self, heading: str, name: str) -> None:
        if name not in DECLARABLE:
            raise InputError(f"{heading}={name}: a column of estimates is read as one of {', '.join(DECLARABLE)}")
        for index in columns_headed(self.table.header, heading):
            if name in self.declared or index in self.declared.values():
                raise InputError(f"{self.table.source}: {heading}={name} must pair one column with one name")
            self.declared[name] = index

    def _find_paired_limits(self) -> None:
        """Two headings that make sense only side by side: Stata's, and percentiles."""
        header = self.table.header
        for index in range(len(header) - 1):
            low, high = (_PERCENTILE.fullmatch(heading) for heading in header[index : index + 2])
            if low and high:
                below, above = (
                    Decimal(end["percent"].replace(",", ".")) / 100 if end["percent"] else Decimal(end[0].strip("[]"))
                    for end in (low, high)
                )
                if below + above != 1:
                    continue
                self._percentile_level.add(above - below)
            elif re.fullmatch("[0-9]+conf", self.keys[index]) and self.keys[index + 1] == "interval":
                self.roles.pop("interval", None)
            else:
                continue
            self.roles.setdefault("lower", []).append(index)
            self.roles.setdefault("upper", []).append(index + 1)

    def _drop_unused(self) -> None:
        """RevMan fills the columns of other methods with zeros. Columns that cannot all be 0 at once are unused."""
        zero = {role for role in self.roles if {*"".join(self.cells(role))} - {*".,"} == {"0"}}
        unused = {role for roles in _NEVER_ALL_ZERO if zero >= {*roles.split()} for role in roles.split()}
        self.roles = {role: found for role, found in self.roles.items() if role not in unused}

    def _settle_rivals(self) -> None:
        """What is declared wins, and so does a robust se. Of two intervals, neither is taken."""
        if "expb" not in self.keys and [self.keys[index] for index in self.columns("loghr")] == ["b"]:
            del self.roles["loghr"]  # Only in SPSS's table is B surely the coefficient.
        if {"givmean", "mean"} <= {*self.keys}:  # RevMan's name for the effect on its own scale.
            self.roles.setdefault("hr", [self.keys.index("mean")])
        for role in self.roles.keys() & {"study", "term"}:
            self.roles[role].sort(key=lambda index: list(_HEADINGS).index(self.keys[index]))
        if robust := [index for index in self.columns("se") if self.keys[index].startswith("robust")]:
            self.roles["se"] = robust
        for role in (*LIMITS, "interval"):
            if len(self.columns(role)) > 1:
                del self.roles[role]
        for role, index in self.declared.items():
            self.roles[role] = [index]
            outranked = {
                "loghr": ("estimate", "text"),
                "hr": ("estimate", "text", *(() if "loghr" in self.declared else ("loghr",))),
                "var": () if "se" in self.declared else ("se",),
                "lower": ("hr_lower", "interval", "text"),
                "upper": ("hr_upper", "interval", "text"),
            }
            for other in outranked.get(role, ()):
                self.roles.pop(other, None)
        is_phreg = {"parameter", "paramete"} & {*self.keys} and "se" in self.roles and "stderror" not in self.keys
        if is_phreg and "estimate" in self.roles:
            self.roles["loghr"] = self.roles.pop("estimate")

    def _settle_texts(self) -> None:
        """A heading such as HR (95% CI) may stand over the whole estimate, or over only one part of it."""
        worded = [i for i in self.columns("text", "hr") if self._has_intervals(i)]
        if len(worded) > 1 or len(self.columns("text")) > 1:
            raise InputError(
                f"{self.table.source}: several columns have a hazard ratio with its interval, and either could be "
                f"meant. {self.advice('hr')}"
            )
        if "text" in self.roles and "hr" in self.roles:  # As in HR beside HR 95% CI.
            self.roles.setdefault("interval", self.roles.pop("text"))
        elif "text" in self.roles and not self._has_intervals(self.roles["text"][0]):
            self.roles["hr"] = self.roles.pop("text")  # The limits have columns of their own.

    def _has_intervals(self, column: int) -> bool:
        return any(re.search(r"[0-9]\s*[ (\[]", cell) for cell in self.table.columns[column])

    def _settle_o_minus_e(self) -> None:
        """OE and O.E may be the ratio O/E, unless one of them is negative."""
        if "o_minus_e" in self.roles and "o_minus_e" not in self.declared:
            heading = self.table.header[self.roles["o_minus_e"][0]]
            is_signed = any(re.match("[-−–][0-9.]", cell) for cell in self.cells("o_minus_e"))
            if re.fullmatch("(?i)o[._ ]*e", heading) and not is_signed:
                del self.roles["o_minus_e"]

    def _settle_variance(self) -> None:
        """Beside O − E a variance is the log-rank one, and beside a log hazard ratio it is the inverse of that."""
        found = [index for index in self.roles.pop("some_variance", []) if index > 0]  # A first `var` has names.
        beside = self.roles.keys() & {"loghr", "estimate", "hr", "o_minus_e"}
        if found and beside - {"hr"} == {"o_minus_e"}:
            self.roles.setdefault("logrank_var", found)
        elif found and beside == {"loghr"} and "se" not in self.roles and self.keys[found[0]] != "v":
            self.roles.setdefault("var", found)

    def columns(self, *roles: str) -> list[int]:
        return [index for role in roles for index in self.roles.get(role, [])]

    def cells(self, role: str) -> Sequence[str]:
        return self.table.columns[self.roles[role][0]] if role in self.roles else [""] * len(self.table.row_numbers)

    def levels(self, *roles: str) -> set[Decimal]:
        """What the headings of these limits, and of the ratio, say about their level."""
        levels = set(self._percentile_level if "lower" in roles else ())
        for index in self.columns(*roles, "hr"):
            heading = self.table.header[index]
            # In a heading of the user's own, such as low_12, a number need not be a level.
            is_usual = index not in self.declared.values() or role_of(heading)
            if (is_usual or _STATED_LEVEL.search(heading)) and not _PERCENTILE.fullmatch(heading):
                for fraction, percent in _LEVEL.findall(_DOT_BEFORE_LEVEL.sub(" ", heading)):
                    levels.add(Decimal("0." + re.sub("[.,_]", "", fraction or percent)))
        return levels

    @property
    def se_is_of_log(self) -> bool:
        """Whether its heading, or the user, says so."""
        return "se" in self.declared or any(self.keys[i] in _SE_OF_LOG.split() for i in self.columns("se"))

    @property
    def names_hazards(self) -> bool:
        """Whether a heading, or the user, calls the estimates hazard ratios."""
        keys = [self.keys[index] for index in self.columns("loghr", "hr", "text")]
        return bool({"hr", "loghr"} & self.declared.keys() or re.search("hr|haz|exp", " ".join(keys)))

    def holds_numbers(self, column: int) -> bool:
        return column in self.columns(*self.roles.keys() - LABELS)

    def unread(self) -> list[int]:
        """The columns with digits whose meaning is not known."""
        known = {0, *self.columns(*self.roles)}
        return [
            index
            for index, cells in enumerate(self.table.columns)
            if index not in known
            and self.keys[index] not in ("year", "n", "patients", "author", "id", "p", "df")
            and re.search("[0-9]", "".join(cells))
        ]

    def advice(self, *wanted: str) -> str:
        """The headings that were found, and the option that would supply the wanted names."""
        missing = [name for name in wanted if name not in self.roles] or wanted
        options = " ".join(f'--column "HEADING={name}"' for name in missing)
        return (
            f"The headings are {', '.join(heading for heading in self.table.header[:50] if heading)}. "
            f"Say what a column holds with {options} (`columns` in Python and in an analysis file); "
            f"the names are {', '.join(DECLARABLE)}"
        )
