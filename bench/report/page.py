"""The order of a report. A new section is a file in sections/ and a line in a list here."""

from collections.abc import Callable, Iterable

from bench.records.run import Run
from bench.report import wording
from bench.report.blocks import Block, Blocks, Chart, Folded, Notice, Section
from bench.report.findings import Findings, findings_of
from bench.report.sections.confusion import confusion
from bench.report.sections.data import data
from bench.report.sections.errors import errors
from bench.report.sections.frontier import speed_against_score
from bench.report.sections.grid_plots import grid_plots
from bench.report.sections.grid_tables import grid_tables
from bench.report.sections.importance import importances
from bench.report.sections.latency import latency
from bench.report.sections.learning import learning_curves
from bench.report.sections.method import hardware, method
from bench.report.sections.opening import opening, overview
from bench.report.sections.pca import pca_size
from bench.report.sections.preparation import preparation
from bench.report.sections.profile import data_profile
from bench.report.sections.race import race
from bench.report.sections.scaling import scaling
from bench.report.sections.selection import holdouts, stages
from bench.report.sections.shared_work import shared_work
from bench.report.sections.threads import threads
from bench.report.sections.top_models import top_models
from bench.report.sections.tree import tree
from bench.report.sections.unfinished import unfinished
from bench.report.tables.page import across_tables
from bench.report.warnings import run_warnings
from bench.stats.choice import Question
from bench.stats.tables.ranks import many_tables

# Each gives its blocks, or none if it has nothing to say of this data set.
EVIDENCE: dict[str, Callable[[Findings], Iterable[Block]]] = {
    "Speed against score": speed_against_score,
    "Latency": latency,
    "Where the chosen model errs": errors,
    "Which columns matter": importances,
    "The race": race,
    "Stages and finalists": stages,
    "Final hold-out": holdouts,
    "Time against rows": scaling,
    "Threads": threads,
    "PCA size": pca_size,
    "Settings": grid_plots,
    "Learning curves": learning_curves,
    "Every configuration": grid_tables,
    "Skipped and failed": unfinished,
    "The top models in detail": top_models,
    "Confusion": confusion,
    "The top of the tree": tree,
    "Data profile": data_profile,
    "Outliers and missing values": preparation,
}
# These are folded where a page has several data sets.
REFERENCE = {"Shared work": shared_work, "Data": data, "Method": method}
# One of many tables goes without these, which are long or only plots, and without any plot.
LEFT_OUT_OF_MANY = {speed_against_score, race, pca_size, grid_plots, learning_curves, grid_tables}
LEFT_OUT_OF_MANY |= {confusion, tree, data_profile, preparation, shared_work}


def page(run: Run, question: Question) -> Section:
    datasets = findings_of(run, question)
    blocks: list[Block] = [Notice(run_warnings(run))]
    every = many_tables(datasets)
    ranked = {many.name for many in every}
    others = [found for found in datasets if found.experiment.table_of not in ranked]
    for many in every:
        own = [_one_of_many(f) for f in datasets if f.experiment.table_of == many.name]
        part = [*across_tables(many), Section("Each table", own)]
        blocks += [Section(many.name, part, file_tag=many.name)] if every[1:] or others else part
    if len(others) == 1 and not every:
        blocks += _dataset(others[0], within_study=False)
    elif others or not every:
        blocks += overview(others)
        for found in others:
            name = wording.dataset_name(found.dataset)
            blocks.append(Section(name, list(_dataset(found, within_study=True)), file_tag=name))
    blocks.append(Section("Hardware and software", [hardware(run)]))
    return Section(run.suite.title or run.suite.name, blocks)


def _dataset(found: Findings, *, within_study: bool) -> Blocks:
    yield from opening(found, within_study=within_study)
    for title, section in (EVIDENCE | REFERENCE).items():
        kind = Folded if within_study and title in REFERENCE else Section
        yield kind(title, list(section(found)))


def _one_of_many(found: Findings) -> Folded:
    blocks = list(opening(found, within_study=False))
    for title, section in (EVIDENCE | REFERENCE).items():
        if section not in LEFT_OUT_OF_MANY:
            blocks.append(Folded(title, [b for b in section(found) if not isinstance(b, Chart)]))
    return Folded(wording.dataset_name(found.dataset), blocks)
