"""The order of a report. A new section is a file in sections/ and a line in a list here."""

from collections.abc import Callable

from bench.records.run import Run
from bench.report import markdown, wording
from bench.report.cautions import run_cautions
from bench.report.findings import Findings, findings_of
from bench.report.pictures import Pictures
from bench.report.sections import (
    confusion,
    data,
    frontier,
    grid_plots,
    grid_tables,
    hardware,
    holdouts,
    leaders,
    learning,
    method,
    opening,
    overview,
    pca,
    preparation,
    profile,
    scaling,
    shared_work,
    stages,
    tree,
    unfinished,
)
from bench.stats.choice import Question

# It returns its blocks, or none if it has nothing to say of this problem.
Section = Callable[[Findings, Pictures], list[str]]

EVIDENCE: dict[str, Section] = {
    "Speed against score": frontier.section,
    "Stages and finalists": stages.section,
    "Final hold-out": holdouts.section,
    "Time against rows": scaling.section,
    "PCA size": pca.section,
    "Settings": grid_plots.section,
    "Learning curves": learning.section,
    "Every configuration": grid_tables.section,
    "Skipped and failed": unfinished.section,
    "The leaders in detail": leaders.section,
    "Confusion": confusion.section,
    "The top of the tree": tree.section,
    "Data profile": profile.section,
    "Outliers and gaps": preparation.section,
}
# These are folded where a page has several problems.
REFERENCE: dict[str, Section] = {
    "Shared work": shared_work.section,
    "Data": data.section,
    "Method": method.section,
}


def page(run: Run, question: Question, pictures: Pictures) -> str:
    suite, datasets = run.suite, findings_of(run, question)
    blocks: list[str] = [
        markdown.heading(1, suite.title or suite.name),
        markdown.notice(run_cautions(run)),
    ]
    if len(datasets) == 1:
        blocks += _dataset(datasets[0], pictures, within_study=False)
    else:
        blocks += overview.section(datasets)
        for found in datasets:
            pictures.subject = wording.dataset_name(found.dataset)
            blocks.append(markdown.heading(2, pictures.subject))
            blocks += _dataset(found, pictures, within_study=True)
    blocks += [markdown.heading(2, "Hardware and software"), *hardware.section(run)]
    return markdown.document(blocks)


def _dataset(found: Findings, pictures: Pictures, *, within_study: bool) -> list[str]:
    blocks = opening.section(found, within_study=within_study)
    for title, section in (EVIDENCE | REFERENCE).items():
        body = section(found, pictures)
        if body and within_study and title in REFERENCE:
            blocks.append(markdown.folded(title, *body))
        elif body:
            blocks += [markdown.heading(3 if within_study else 2, title), *body]
    return blocks
