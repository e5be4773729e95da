"""The records of a run: the source of truth for every report. docs/records.md has the format."""

import json
from functools import cached_property
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from backends.interface import Backend, Task
from bench.splits import Split
from bench.suite.schema import Scale

FORMAT_VERSION = 2
CUT_FOR_TIME = "cut for time; a larger --budget runs it"
# A fold with fewer test rows shows little of which columns matter, so further folds add theirs.
ENOUGH_TEST_ROWS = 1_500

Status: TypeAlias = Literal["ok", "skipped", "failed", "timeout"]
Phase: TypeAlias = Literal[
    "search", "final", "curve", "diagnostics", "by_group", "by_time", "latency", "importance"
]


class Part(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Part of a record. Defaults are not written, so they belong to the format."""


class Record(Part, frozen=True, tag_field="record"):
    """One line of records.jsonl."""


class Machine(Part, frozen=True):
    cpu: str
    cores: int  # usable, within any container limit
    memory_bytes: int
    system: str
    gpu: str | None = None
    gpu_memory_bytes: int | None = None


class Start(Record, frozen=True, kw_only=True, tag="start"):
    """Opens each attempt: the first, and each resumption. The last one has the current suite."""

    format_version: int  # of the records up to the next start
    run_id: str  # the same in every attempt
    commit: str | None = None  # the working folder's, in git
    started: str  # ISO 8601, UTC
    suite: dict[str, Any]  # with every default written out
    requested_backend: str
    backend: Backend  # what it really is
    engines: tuple[str, ...]  # in order of preference
    machine: Machine
    versions: dict[str, str]
    jobs: int
    timeout_s: float
    fallback: str | None = None  # why a run that asked for the GPU is on the CPU
    cluster: bool = False


class End(Record, frozen=True, tag="end"):
    """Closes an attempt; absent after a kill."""

    wall_s: float
    reason: str  # why it stopped: "finished", "out of time", "interrupted" or "failed: ..."


class DatasetKey(Part, frozen=True):
    """Names a data set: one target of one experiment."""

    experiment: str
    target: str


class ColumnUse(Part, frozen=True):
    name: str
    use: Literal[
        "target", "split", "weight", "number", "boolean", "date", "category", "text", "unused"
    ]
    note: str = ""  # why it is unused, or what was done to it
    missing: int = 0
    levels: int | None = None
    # So that new rows, and the training rows in any later release, are read in the same way:
    form: str = ""  # the decimal mark, the date order, or how text is divided
    values: tuple[str, ...] = ()  # a category's spellings, or a date's parts
    units: tuple[str, ...] = ()  # as the cells had them; the values are in the first
    sentinels: tuple[float, ...] = ()  # numbers that stand for a missing value
    offset: int = 0  # taken from whole numbers that float64 could not tell apart
    last_year: int = 2068  # of the hundred that two-digit years lie in
    extended: bool = False  # forms such as 12-, 12kg, 1.2K and 20240131 are parsed


class RowsDropped(Part, frozen=True):
    reason: str
    count: int


class NumberSummary(Part, frozen=True):
    name: str
    mean: float
    deviation: float
    quartiles: tuple[float, ...]  # minimum, 25%, median, 75%, maximum
    whiskers: tuple[float, float]  # the furthest values within 1.5 interquartile ranges


class Profile(Part, frozen=True):
    """Statistics for the plots of the data. Kept only if the suite asks for the plots."""

    numbers: tuple[NumberSummary, ...]  # numeric columns, a numeric target last
    correlated: tuple[str, ...]  # categories count here by their ordinal codes; the target is last
    correlations: tuple[tuple[float | None, ...], ...]
    sample: dict[str, tuple[float | None, ...]]  # a few columns and rows; the target (codes) last


class Timed(Part, frozen=True):
    """A preparation step that ran on an engine."""

    engine: str
    seconds: float
    transfer_s: float = 0  # its input to the device, and its result back
    note: str = ""  # why a GPU engine that has this step did not run it


class OutlierSearch(Part, frozen=True):
    timed: Timed
    eps: float
    elbow: float  # of the sorted distances; equal to eps if that was "auto"
    min_samples: int
    clusters: int
    outliers: int
    distances: tuple[float, ...]  # to the min_samples-th neighbour, sorted...
    ranks: tuple[int, ...]  # ...at these positions


class DatasetInfo(Record, frozen=True, kw_only=True, tag="dataset"):
    """A data set, and what became of every column and dropped row."""

    dataset: DatasetKey
    source: str  # a built-in name or a file's name, with no folder
    digest: str  # of the typed rows that were used
    file_hash: str = ""  # SHA-256 of the data file's own bytes, if there is one
    task: Task
    task_reason: str
    rows_read: int
    rows: int
    columns: tuple[ColumnUse, ...]
    dropped: tuple[RowsDropped, ...] = ()  # sampling included; sums to rows_read - rows
    sampled_from: int | None = None
    classes: tuple[str, ...] = ()  # the original labels, by code
    class_counts: tuple[int, ...] = ()
    positive: int | None = None  # its code, when there are two classes
    warnings: tuple[str, ...] = ()  # for the top of the report, such as target leakage
    notes: tuple[str, ...] = ()  # for its data section
    credit: str = ""
    profile: Profile | None = None
    outliers: OutlierSearch | None = None
    split: Split | None = None  # the one chosen for these data, where the suite left that open
    split_reason: str = ""

    @property
    def target_use(self) -> ColumnUse:
        return next(use for use in self.columns if use.use == "target")


class SkippedExperiment(Record, frozen=True, tag="skipped"):
    experiment: str
    reason: str


class Fold(Part, frozen=True):
    """One division into training and test rows.

    search: compares configurations. final: the search's winner, on the hold-out.
    curve: a point of a learning curve. diagnostics: a top model again, for its costly measures.
    by_group, by_time: the best model again, on a split that the data may have called for.
    latency: a configuration again, to time its batches.
    importance: the chosen one again, to permute the columns of a further fold of a small table.
    """

    phase: Phase = "search"
    holdout: int | None = None  # the seed of the hold-out that it lies within
    stage: int = 0
    seed: int = 0
    index: int = 0  # among the folds or shuffles of that seed
    train_share: float = 1.0


class Config(Part, frozen=True, kw_only=True, dict=True):
    model: str
    params: dict[str, Any]
    pca: int | None
    scale: Scale
    encoding: str = ""  # this and the next: where the model's is not the experiment's
    missing: str = ""
    log_target: bool = False  # it is fitted to the target's logarithm
    engine: str = ""  # "gpu" where the suite says so; otherwise the run chooses
    threads: int = 0  # where the suite lists counts; otherwise the run chooses
    rows: int

    @property
    def input(self) -> tuple[str, str, str]:
        """As `Experiment.preprocessing` takes them."""
        return self.scale, self.encoding, self.missing

    @cached_property
    def key(self) -> tuple[str, str, int | None, tuple[str, str, str], bool, str, int, int]:
        fitted = self.model, json.dumps(self.params, sort_keys=True), self.pca, self.input
        return *fitted, self.log_target, self.engine, self.threads, self.rows

    @property
    def unsized(self) -> tuple[object, ...]:
        """Its key, whatever the number of rows."""
        return self.key[:-1]


class Prepared(Record, frozen=True, tag="prepared"):
    """The work that the cases of one fold share."""

    dataset: DatasetKey
    fold: Fold
    rows: int
    scale: Scale
    train_rows: int
    test_rows: int
    width: int  # encoded columns, before PCA
    prepare: Timed
    pca: Timed | None = None  # fitted once, with len(explained_variance) components
    explained_variance: tuple[float, ...] = ()
    mixtures: Timed | None = None
    bic: tuple[float, ...] = ()  # for 1, 2, ... components
    correlated: tuple[str, ...] = ()  # features that the correlation filter removed
    encoding: str = ""  # as in Config
    missing: str = ""


class TreeNode(Part, frozen=True):
    rows: int
    value: tuple[float, ...]  # class shares by code, or the mean
    feature: str | None = None  # None at a leaf
    threshold: float | None = None
    children: tuple["TreeNode", ...] = ()  # (<=, >); empty at a leaf or where the picture ends


class Usage(Struct, frozen=True, array_like=True):
    """The host's processors during one timing sample, in microseconds."""

    cpu_us: int = 0  # all of the worker's threads
    own_cpu_us: int = 0  # the calling thread
    waited_us: int = 0  # the calling thread was ready to run, but had no core


class Case(Record, frozen=True, tag="case"):
    """One configuration on one fold. A later record of the same case replaces an earlier one."""

    dataset: DatasetKey
    config: Config
    fold: Fold
    status: Status
    backend: Backend
    engine: str
    device: str  # the processor or GPU that ran it
    threads: int
    notes: tuple[str, ...] = ()
    layout: str = ""
    # Keys into the predictions file: "predicted" and "truth", and any of "probabilities" or
    # "decision", "weights" and "clusters".
    arrays: dict[str, str] = {}
    # By metric. One that is undefined, or whose y_score was not asked for, is absent.
    scores: dict[str, float] = {}
    train_scores: dict[str, float] = {}
    confusion: tuple[tuple[int, ...], ...] = ()  # true class by predicted; kept up to 50 classes
    fit_s: tuple[float, ...] = ()
    predict_s: tuple[float, ...] = ()
    fit_usage: tuple[Usage, ...] = ()  # one for each sample
    predict_usage: tuple[Usage, ...] = ()
    fit_transfer_s: float = 0  # training rows to the device
    predict_transfer_s: float = 0  # test rows there, and predictions back
    warm_up_s: float = 0
    one_row_s: tuple[float, ...] = ()  # only in runs from before `Latency`: the model's time alone
    peak_host_bytes: int | None = None
    peak_gpu_bytes: int | None = None
    tree: TreeNode | None = None
    threshold: float | None = None  # the least y_score of the positive class that predicts it
    threshold_s: float = 0  # to learn it; the checkpoints of a path share this

    @property
    def is_cut(self) -> bool:
        """Whether the run's budget left no time for it."""
        return self.status == "skipped" and self.notes == (CUT_FOR_TIME,)


class Latency(Record, frozen=True, tag="latency"):
    """Samples of the time to predict a batch, from typed rows to the answer on the host."""

    dataset: DatasetKey
    config: Config
    rows: int
    seconds: tuple[float, ...]
    asked: bool  # by `batch_sizes`; otherwise these are the few samples of the diagnostics
    waited: float = 0  # the share of that time in which the calling thread had no core
    note: str = ""  # why there are none


class ColumnImportance(Struct, frozen=True, array_like=True):
    name: str
    loss: float  # how much worse the score is once the column is permuted
    stderr: float


class Permuted(Part, frozen=True):
    columns: tuple[ColumnImportance, ...] = ()  # those that there was time for
    rows: int = 0
    permutations: float = 0  # of those rows; the last may be partial
    dof: float = 0  # of the standard errors


class Importances(Record, frozen=True, kw_only=True, tag="importances"):
    """Of the user's columns to one configuration, on one split."""

    dataset: DatasetKey
    config: Config
    split: int = 0  # its fold's index
    metric: str
    asked: int | None  # the suite's `permutations`; None for "auto"
    found: Permuted
    column_count: int
    available_rows: int  # of the test rows, which are sampled if they are many
    test_rows: int
    seconds: float

    @property
    def is_whole(self) -> bool:
        """Whether the time was enough for every column, row and permutation that was asked for."""
        found = self.found
        has_all = (len(found.columns), found.rows) == (self.column_count, self.available_rows)
        return has_all and found.permutations >= (self.asked or 1)


AnyRecord: TypeAlias = (
    Start | End | DatasetInfo | SkippedExperiment | Prepared | Case | Latency | Importances
)
