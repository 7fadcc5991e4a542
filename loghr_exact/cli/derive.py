import argparse
import difflib
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ..audit.run import KERNELS_FILE
from ..files.storage import write_whole
from .common import say, working

EXAMPLES = """
  loghr-exact derive
  loghr-exact derive --check"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 and show the difference if a file is stale"
    )


def _generated() -> Iterator[tuple[Path, str]]:
    derivations, emit = (import_module(name, __package__) for name in ("..derivations", "..derivations.emit"))
    with working("deriving and proving the formulas"):
        proofs = [derivations.derive(topic) for topic in derivations.TOPICS]
        unproved = [kernel.name for proof in proofs for kernel in proof.kernels if not kernel.is_proved()]
        kernels = emit.kernels_source(proofs)
    if unproved:
        raise SystemExit(f"nothing written: the steps of {', '.join(unproved)} do not give the derived result")
    yield KERNELS_FILE.with_name("__init__.py"), f"# {emit.NOTICE}\n"
    yield KERNELS_FILE, kernels
    # Only now, since these need the kernels.
    from ..formulas.page import formulas_page
    from ..objects import generating
    from ..pages.explanations import reference_page

    package, notice = KERNELS_FILE.parents[1], f"# {emit.NOTICE}\n"
    yield package / "objects" / "hyperprior_classes.py", notice + generating.hyperprior_classes()
    yield package / "_hyperprior_names.py", notice + generating.hyperprior_names()
    yield package / "__init__.pyi", notice + generating.type_stub(import_module("..", __package__)._HOMES)
    if (package.parent / "derivations").is_dir():  # An installed wheel has no docs.
        with working("writing the formulas out"):
            pages = {"formulas.md": formulas_page(proofs), "reference.md": reference_page(emit.NOTICE)}
        yield from ((package.parent / "docs" / name, text) for name, text in pages.items())


def run(options: argparse.Namespace) -> int:
    for path, text in _generated():
        old = path.read_text(encoding="utf-8") if path.exists() else ""
        if old == text:
            print(f"up to date: {path}")
        elif options.check:
            print("".join(difflib.unified_diff(old.splitlines(True), text.splitlines(True), str(path), "derived")))
            say(f"{path} is stale: run `loghr-exact derive`")
            return 1
        else:
            path.parent.mkdir(exist_ok=True)
            write_whole(path, text)
            print(f"written: {path}")
    return 0
