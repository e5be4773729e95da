"""The work that is timed apart from fits and predictions."""

from collections.abc import Iterator
from statistics import median

from bench.report import markdown, wording
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures
from bench.runs.records import Timed
from bench.runs.steps import preparation_steps

_CASE_STEPS = {
    "fit_transfer_s": "Training rows to the device",
    "predict_transfer_s": "Test rows there, predictions back",
    "warm_up_s": "Warm-up: compilation and first calls",
}


def section(found: Findings, pictures: Pictures) -> list[str]:
    steps = grouped(_steps(found), lambda step: (step[0], step[1].engine))
    rows = []
    for (name, engine), same in steps.items():
        samples = [timed.seconds for _, timed in same]
        times = (wording.seconds(of(samples)) for of in (median, max, sum))
        rows.append([name, engine, *times, f"{len(samples):,}"])
    if not rows:
        return []
    header = ["Step", "Engine", "Median", "Longest", "Total", "Count"]
    return [
        "No fit or predict time includes these.",
        markdown.long_table("Each step", header, rows, left=2),
    ]


def _steps(found: Findings) -> Iterator[tuple[str, Timed]]:
    def at(rows: int) -> str:
        return f", {rows:,} rows" if len(found.sizes) > 1 else ""

    for step, timed in preparation_steps(found.run, found.problem):
        yield wording.step_name(step) + at(step.rows), timed
    cases = [case for result in found.searched for case in result.cases]
    for attribute, name in _CASE_STEPS.items():
        for case in sorted(cases, key=lambda case: case.config.rows):
            warm_up = attribute == "warm_up_s"
            if (took := getattr(case, attribute)) and (warm_up or case.backend == "gpu"):
                yield (
                    name + ("" if warm_up else at(case.config.rows)),
                    Timed(engine=case.engine, seconds=took),
                )
