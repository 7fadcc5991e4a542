"""A validation report for programs: JSON and JUnit XML."""

from typing import Any
from xml.etree import ElementTree

from ...files.writing import printable
from ..grouping import grouped
from .report import FORMAT, Report

MOST_FAILURES = 1000
"""Listed for each cause or output. The counts are always whole."""
MOST_LISTED_CASES = 2000


def listed_cases(report: Report) -> list[dict[str, Any]]:
    """Each case with its inputs, and its claimed and true values. Past the limit, failing cases are kept first."""
    by_row = grouped(report.comparisons, lambda comparison: comparison.row)
    kept = sorted(by_row, key=lambda row: not any(comparison.failed for comparison in by_row[row]))[:MOST_LISTED_CASES]
    return [
        {
            "id": report.case_name(row),
            "inputs": report.cases.inputs_of(row),
            "values": [
                {key: value[key] for key in ("output", "claimed", "true", "verdict")}
                for value in map(report.describe, by_row[row])
            ],
        }
        for row in sorted(kept)
    ]


def as_dict(report: Report) -> dict[str, object]:
    return {
        "passed": report.passed,
        "verdict": report.headline,
        **report.scope.as_dict(),
        "format": FORMAT,
        "model": report.model,
        "cases": report.case_count,
        "counts": report.counts,
        "problems": report.problems,
        "outputs": report.outputs,
        "diagnoses": [
            {
                "mistake": diagnosis.mistake,
                "form": diagnosis.form,
                "advice": diagnosis.advice,
                "explains": len(diagnosis.explained),
                "outputs": list(dict.fromkeys(comparison.output.name for comparison in diagnosis.explained)),
            }
            for diagnosis in report.diagnoses
        ],
        "failures": [
            {
                "cause": name,
                "advice": advice,
                "count": len(failures),
                "worst": list(map(report.describe, failures[:MOST_FAILURES])),
            }
            for name, advice, failures in report.causes
        ],
        "not_compared": report.not_compared,
        "next_steps": report.next_steps,
        "notes": report.notes,
        **report.provenance,
        "case_values": listed_cases(report),
    }


def as_junit(report: Report) -> str:
    """One test for each output, and one for the run as a whole."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=f"loghr-exact validate {report.model}")
    properties = ElementTree.SubElement(suite, "properties")
    scope = {name: "; ".join(items) for name, items in report.scope.as_dict().items()}
    for name, value in {"verdict": report.headline, **scope, **report.provenance}.items():
        ElementTree.SubElement(properties, "property", name=name, value=printable(str(value)))

    def add_test(name: str, message: str, details: list[str]) -> ElementTree.Element:
        test = ElementTree.SubElement(suite, "testcase", classname=f"loghr_exact.{report.model}", name=name)
        if details:
            ElementTree.SubElement(test, "failure", message=printable(message)).text = "\n".join(
                map(printable, details)
            )
        return test

    run = add_test("run", "; ".join(report.problems), report.problems)
    ElementTree.SubElement(run, "system-out").text = report.summary
    for name, comparisons in report.by_output.items():
        failures = sorted((c for c in comparisons if c.failed), key=lambda comparison: comparison.correct_digits)
        causes = ", ".join(dict.fromkeys(failure.cause or failure.note or failure.verdict for failure in failures))
        details = [
            "{id}: claimed {claimed}, true {true}; {repeat}".format(**report.describe(failure))
            for failure in failures[:MOST_FAILURES]
        ]
        add_test(name, f"{len(failures)} of {report.outputs[name]['compared']} values failed: {causes}", details)
    for element in (root, suite):
        element.attrib |= {
            "tests": str(len(suite.findall("testcase"))),
            "failures": str(len(suite.findall("*/failure"))),
            "errors": "0",  # A program that crashes is a failure of the test "run".
        }
    ElementTree.SubElement(suite, "system-out").text = str(report)
    ElementTree.indent(root)
    markup: bytes = ElementTree.tostring(root, "us-ascii", xml_declaration=False)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{markup.decode()}\n'
