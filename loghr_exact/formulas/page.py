"""docs/formulas.md: each derivation, step by step."""

from collections.abc import Iterator, Sequence

import sympy as sp

from ..derivations.emit import NOTICE
from ..derivations.proof import Proof
from .notation import Letter, Letters
from .printer import Latex
from .spelling import Spelling

_LATEX = Latex(r" \cdot ")


def _section(proof: Proof) -> Iterator[str]:
    letters = Letters()
    spell = Spelling(_LATEX, lambda name: _LATEX.letter(letters.of(name)))

    def math(lines: Sequence[tuple[str, sp.Expr]]) -> str:
        # GitHub stops rendering once a page holds too much mathematics, so a lone line goes without an environment.
        rows = " \\\\\n".join(f"{spell.name(name).text} &= {spell(value).text}" for name, value in lines)
        body = rows.replace("&=", "=") if len(lines) == 1 else f"\\begin{{aligned}}\n{rows}\n\\end{{aligned}}"
        return f"```math\n{body}\n```"

    steps = [(step.name, step.expression) for step in proof.steps]
    results = [line for kernel in proof.kernels for line in kernel.steps.items()]
    for name, value in steps + results:  # In an order of our own, since a later name may get a prime.
        for used in [*sorted(symbol.name for symbol in value.free_symbols), name]:
            letters.of(used)
    yield f"## {proof.title}"
    yield f"**Model.** {proof.model}"
    if legend := [f"{_in_html(one)} is `{name}`" for name, one in letters.by_key.items() if one != Letter(name)]:
        yield f"**Letters.** {'; '.join(legend)}."
    yield "### Steps"
    for step, line in zip(proof.steps, steps, strict=True):
        yield step.text
        yield math([line])
    yield "### Results, as computed"
    for kernel in proof.kernels:
        yield f"`{kernel.name}`: {kernel.meaning}"
        yield math(list(kernel.steps.items()))
    yield "### Limits and other claims"
    rows = [f"| `{claim.name}` | {claim.statement} | {claim.kind} |" for claim in proof.claims]
    yield "\n".join(["| claim | statement | kind |", "|---|---|---|", *rows])


def _in_html(letter: Letter) -> str:
    return letter.base + f"<sub>{letter.below}</sub>" * bool(letter.below) + letter.mark.replace("*", r"\*")


def formulas_page(proofs: Sequence[Proof]) -> str:
    head = [
        f"<!-- {NOTICE} -->\n# Formulas",
        "θ is the log hazard ratio, treatment over control. Φ and φ are the standard normal distribution function and "
        "density. `log gamma rest(a)` is ln Γ(a) - a ln a + a, and `log blend(s, x)` is ln(1 - s + s exp x).\n"
        "A *definition* is only stated. A *proof* is reduced to a polynomial identity or a sign, and a "
        "*numerical check* is made at points; `loghr-exact audit` runs both. For the formula of one output, see "
        "[`loghr-exact formula`](formulas-out.md).",
        "\n".join(f"- [{p.title}](#{p.title.lower().replace(',', '').replace(' ', '-')})" for p in proofs),
    ]
    return "\n\n".join([*head, *(block for proof in proofs for block in _section(proof))]) + "\n"
