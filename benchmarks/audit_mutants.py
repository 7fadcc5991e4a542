"""Does the audit fail for every small change to the numeric code or the derivations that moves a result?

Each mutant lives in a scratch copy of the package and in a fork of this process, which has the libraries loaded.
"""

import argparse
import ast
import contextlib
import difflib
import functools
import importlib
import io
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from mutation import mutations

ROOT = Path(__file__).parents[1]
FOLDERS = "numeric", "engine", "spec", "evaluation", "objects", "derivations"
LIBRARIES = "flint", "mpmath", "scipy.special", "sympy"
SEED = 1
WORKERS = 2
MOVED = 1e-6
"""Relative to the result, or to 1e-3 if it is smaller, so that noise around 0 is no move."""
PROBE_SECONDS, DERIVE_SECONDS, AUDIT_SECONDS = 3, 20, 120
"""Of processor time. After that a mutant's probes stop, and one probe, `derive` or the audit counts as hanging."""
MOST_CRASHES = 25
"""After so many probes that crash, and none that moves, a mutant counts as one that only crashes."""

MOVES, CRASHES, SAME, UNREACHED = "moves a result", "only crashes or hangs", "moves nothing", "not reached by a probe"


def in_fork(folder, seconds, job, *arguments, kept=()):
    """What the job returns with the package in this folder; None if it crashes, or takes more processor time."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def work():
        for name in [name for name in sys.modules if name.startswith(("loghr_exact", "audit_probes"))]:
            if name not in kept:
                del sys.modules[name]
        sys.path.insert(0, str(folder))
        sys.dont_write_bytecode = False
        importlib.invalidate_caches()
        warnings.simplefilter("ignore")
        sys.stdout = sys.stderr = io.StringIO()
        signal.setitimer(signal.ITIMER_PROF, seconds)
        sender.send(job(*arguments))

    process = context.Process(target=work)
    process.start()
    sender.close()
    with receiver, contextlib.suppress(EOFError):  # The fork ended without an answer.
        answer = receiver.recv()
        process.join()
        return answer
    process.join()
    return None


def _asked(probe):
    """The model and output, or the expression."""
    return [argument for argument in probe.args if isinstance(argument, str)]


def baseline(package, seed, part):
    """For a part of the probes, each result and time, and those that run each line. Import counts as probe None."""
    reached, current = defaultdict(set), None

    @functools.cache
    def tracer_of(filename, on_import):
        name = os.path.relpath(filename, package)

        def note_line(frame, _event, _argument):
            reached[name, frame.f_lineno].add(None if on_import else current)
            return note_line

        return note_line if filename.startswith(str(package)) else None

    def trace(frame, _event, _argument):
        return tracer_of(frame.f_code.co_filename, frame.f_code.co_name == "<module>")

    sys.settrace(trace)
    threading.settrace(trace)
    module, errors = importlib.import_module("audit_probes"), importlib.import_module("loghr_exact.errors")
    for path in package.glob("engine/*.py"):
        importlib.import_module(f"loghr_exact.engine.{path.stem}")
    results = {}
    for current, probe in list(enumerate(module.probes(seed)))[part::WORKERS]:
        start = time.process_time()
        with contextlib.suppress(errors.LoghrError):  # What the package refuses is no probe.
            results[current] = module.result(probe), time.process_time() - start, _asked(probe)
    return results, dict(reached)


def probe(seed, expected):
    """What became of the results: (the verdict, the first probe that shows it)."""
    module, start, crashes = importlib.import_module("audit_probes"), time.process_time(), []
    probes = module.probes(seed)
    if any(_asked(probes[number]) != asked for number, _, asked in expected):
        return CRASHES, "it changes which outputs there are"
    for number, true, _ in expected:
        one = probes[number]
        try:
            found = module.result(one)
        except Exception as error:
            crashes.append(f"{type(error).__name__} in {one.args}")
        else:
            if found.shape != true.shape or not np.allclose(found, true, MOVED, MOVED * 1e-3, equal_nan=True):
                return MOVES, f"{found}, not {true}, from {one.args}"
        if len(crashes) >= MOST_CRASHES or time.process_time() - start > PROBE_SECONDS:
            break
    return (CRASHES, crashes[0]) if crashes else (SAME, "")


def derived_kernels():
    """What `derive` would write, without its proofs."""
    derivations, emit = (importlib.import_module(f"loghr_exact.derivations{name}") for name in ("", ".emit"))
    return emit.kernels_source([derivations.derive(topic) for topic in derivations.TOPICS])


def derive():
    """`loghr-exact derive`, and whether it wrote the kernels."""
    return importlib.import_module("loghr_exact.cli.main").main(["derive"]) == 0


def first_failure():
    """The check at which `loghr-exact audit --fail-fast` stops; "" if it passes."""
    last = importlib.import_module("loghr_exact.audit.run").audit_until_failure()[-1]
    return "" if last.passed else f"{last.topic}, {last.name}"


class Scratch:
    """A copy of the package as a wheel lays it out."""

    def __init__(self, folder, copy_of=None):
        self.folder, self.package = folder, folder / "loghr_exact"
        shutil.copytree(copy_of or ROOT / "loghr_exact", self.package)
        if not copy_of:
            shutil.copytree(ROOT / "derivations", self.package / "derivations")
        self.kernels = self.package / "generated" / "kernels.py"
        for library in LIBRARIES:
            importlib.import_module(library)

    def run(self, seconds, job, *arguments, kept=()):
        return in_fork(self.folder, seconds, job, *arguments, kept=kept)

    @contextlib.contextmanager
    def changed(self, path, source):
        originals = {file: file.read_text(encoding="utf-8") for file in (path, self.kernels)}

        def write(texts):
            for file, text in texts.items():
                file.write_text(text, encoding="utf-8")
                # Python would take a file of the same size and second for the one that it has compiled.
                Path(importlib.util.cache_from_source(file)).unlink(missing_ok=True)

        write(originals | {path: source})
        try:
            yield
        finally:
            write(originals)

    def mutants(self, seed):
        paths = [path for folder in FOLDERS for path in sorted((self.package / folder).rglob("*.py"))]
        found = [(path.relative_to(self.package), one) for path in paths for one in mutations(path.read_text("utf-8"))]
        random.Random(seed).shuffle(found)
        return found


class Trial:
    def __init__(self, scratch, seed):
        self.seed, self.results, self.reached = seed, {}, defaultdict(set)
        with workers() as pool:
            parts = [pool.submit(scratch.run, 600, baseline, scratch.package, seed, part) for part in range(WORKERS)]
        for results, reached in (part.result() for part in parts):
            self.results |= results
            for line, numbers in reached.items():
                self.reached[line] |= numbers
        sys.path.insert(0, str(scratch.folder))
        derived_kernels()

    def untouched_by(self, path):
        """The loaded derivations that do not depend on this file. Each is listed after those that it imports."""
        stale, kept = {path.stem}, set()
        for name, module in list(sys.modules.items()):
            if name.startswith("loghr_exact.derivations."):
                file = Path(module.__file__)
                imports = [n for n in ast.walk(ast.parse(file.read_bytes())) if isinstance(n, ast.ImportFrom)]
                if stale & {file.stem, *(n.module or alias.name for n in imports for alias in n.names)}:
                    stale.add(file.stem)
                else:
                    kept.add(name)
        return kept

    def probes_of(self, path, lines):
        """Those that run one of the lines, or all if a line runs on import. Quick ones tend to come first."""
        numbers = set().union(*(self.reached.get((str(path), line), ()) for line in lines))
        numbers = self.results.keys() if None in numbers else numbers & self.results.keys()
        draw = random.Random(self.seed)
        order = sorted(sorted(numbers), key=lambda number: self.results[number][1] ** 0.5 * draw.random())
        return [(number, self.results[number][0], self.results[number][2]) for number in order]

    def effect(self, scratch, path, line):
        """Of the mutant that is in place."""
        lines = [line]
        if path.is_relative_to(scratch.package / "derivations"):
            before = scratch.kernels.read_text(encoding="utf-8").splitlines()
            kept = self.untouched_by(path)
            if (source := scratch.run(DERIVE_SECONDS, derived_kernels, kept=kept)) and source.splitlines() == before:
                return SAME, "derive writes the same kernels"
            if not source or not scratch.run(DERIVE_SECONDS, derive, kept=kept):
                return CRASHES, "derive refuses it"
            path, after = scratch.kernels, scratch.kernels.read_text(encoding="utf-8").splitlines()
            changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
            lines = [n for tag, start, end, *_ in changes if tag != "equal" for n in range(start + 1, end + 2)]
        if not (expected := self.probes_of(path.relative_to(scratch.package), lines)):
            return UNREACHED, ""
        return scratch.run(2 * PROBE_SECONDS, probe, self.seed, expected) or (CRASHES, "on import, or it hangs")


def workers(*initializer_and_arguments):
    return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("fork"), *initializer_and_arguments)


WORKER = {}


def start_worker(trial, folder):
    WORKER.update(trial=trial, scratch=Scratch(folder / str(os.getpid()), folder / "loghr_exact"))


def judge(mutant):
    """What it does to the results, why we say so, and the audit's first failure if a result moves."""
    (name, mutation), trial, scratch = mutant, WORKER["trial"], WORKER["scratch"]
    path = scratch.package / name
    with scratch.changed(path, mutation.applied_to(path.read_text(encoding="utf-8"))):
        verdict, reason = trial.effect(scratch, path, mutation.line)
        return verdict, reason, scratch.run(AUDIT_SECONDS, first_failure) if verdict == MOVES else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mutants", type=int, default=150, help="how many that move a result")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--only", default="", help="a pattern that a file's name must contain, such as least_squares")
    options = parser.parse_args()
    os.nice(5)
    counts, caught = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder))
        trial = Trial(scratch, options.seed)
        mutants = [mutant for mutant in scratch.mutants(options.seed) if re.search(options.only, str(mutant[0]))]
        print(f"{len(mutants)} mutations, {len(trial.results)} probes", flush=True)
        with workers(start_worker, (trial, scratch.folder)) as pool:
            for (name, mutation), (verdict, reason, failure) in zip(mutants, pool.map(judge, mutants), strict=True):
                counts[verdict] += 1
                if failure:
                    caught[name.parts[0]] += 1
                    reason = f"caught by {failure}"
                elif verdict == MOVES:
                    reason = f"ESCAPED{', with no verdict in time' * (failure is None)}: {reason}"
                print(f"{name} {mutation}"[:200], "|", verdict, "|", reason[:900], flush=True)
                if counts[MOVES] == options.mutants:
                    break
            pool.shutdown(cancel_futures=True)
        if (failure := scratch.run(AUDIT_SECONDS, first_failure)) != "":
            raise SystemExit(f"the audit fails without a mutant: {failure}")
    print(f"\nOf {counts.total()} mutants: {dict(counts)}")
    print(f"The audit fails for {caught.total()} of the {counts[MOVES]} that move a result: {dict(caught)}")
    return int(caught.total() < options.mutants)


if __name__ == "__main__":
    raise SystemExit(main())
