"""What a suite file may say. docs/suites.md describes each key."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from backends.interface import Task
from bench.metrics import METRICS
from bench.splits import Seeds, Share, Split, Splitter

Portion: TypeAlias = Annotated[float, Meta(gt=0, le=1)]
Positive: TypeAlias = Annotated[float, Meta(gt=0, le=1e300)]  # JSON has no infinity
Count: TypeAlias = Annotated[int, Meta(ge=1)]
PcaSizes: TypeAlias = Annotated[tuple[Count | Literal["none"], ...], Meta(min_length=1)]
Scale: TypeAlias = Literal["standard", "max", "rank", "none"]
Metric: TypeAlias = Literal[tuple(METRICS)]  # type: ignore[valid-type]
Plot: TypeAlias = Literal["profile", "confusion", "tree"]
Encoding: TypeAlias = Literal["onehot", "ordinal", "native", "none"]
Missing: TypeAlias = Literal["level", "impute", "mixture", "keep", "drop"]
ColumnType: TypeAlias = Literal["number", "category", "text", "date", "boolean"]
Grid: TypeAlias = dict[str, Any]

FRAME_ENCODINGS = ("native", "none")  # they give a data frame


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Filter(Section, frozen=True):
    """Drops the rows where `column` compares so with `value`."""

    column: str
    drop: Literal["==", "!=", "<", "<=", ">", ">="]
    value: Annotated[float, Meta(ge=-1e300, le=1e300)] | str


class Outliers(Section, frozen=True):
    """DBSCAN on the standardised numeric features; rows in no cluster are dropped."""

    eps: Positive | Literal["auto"] = "auto"
    min_samples: Count = 20


class Clean(Section, frozen=True):
    """Steps that define the data set, before any split, in this order."""

    drop_for: dict[str, tuple[str, ...]] = {}  # target: columns left out for it alone
    filters: tuple[Filter, ...] = ()
    z_score: Positive | None = None  # drop rows with a number this many deviations from its mean
    multiply_target: Positive | None = None
    outliers: Outliers | None = None


class Stage(Section, frozen=True):
    """The best `keep` of each model family, rounded up, go on to be scored on `seeds`."""

    keep: Portion
    seeds: Seeds


class Holdout(Section, frozen=True):
    """Rows that the search never sees. The whole search is repeated for each seed."""

    test: Share = 0.2
    seeds: Seeds = (0,)


class Select(Section, frozen=True):
    metric: Metric | None = None  # macro F1 for classes, else R²
    # Rank by the mean less this many standard deviations.
    deviations: Annotated[float, Meta(ge=0, le=100)] = 0
    stages: tuple[Stage, ...] = ()
    race: bool = False  # drop configurations that fall behind, over row counts and then splits
    finalists: Count | None = None  # how many of each family the report names at the end
    holdout: Holdout | None = None


class When(Section, frozen=True):
    """What must all hold for an entry of [[models]] to be used."""

    task: Task | None = None
    min_rows: int = 0
    max_rows: int | None = None
    min_classes: int = 0  # a number has none
    max_classes: int | None = None
    min_columns: int = 0  # once encoded
    without: str | None = None  # a catalogue model that is not installed


class ModelGrid(Section, frozen=True):
    name: str
    grid: Grid | tuple[Grid, ...] = {}
    label: Annotated[str, Meta(pattern=r"^\S(.*\S)?$")] | None = None  # its name in the results
    scale: Scale | None = None
    encoding: Encoding | None = None
    missing: Missing | None = None
    pca: PcaSizes | None = None
    gpu: bool = False  # a user's model that runs on the GPU
    learning_curve: tuple[Portion, ...] = ()  # shares of the training rows
    sample: Count | None = None  # use only this many of the grid's settings, drawn at random
    favoured: bool = False  # in a race, it stays until it is shown to be worse
    when: When | None = None

    @property
    def title(self) -> str:
        return self.label or self.name


class TableEntry(Section, frozen=True, kw_only=True):
    """One line of `tables`: a table or a folder of them, with what differs from the experiment."""

    data: Annotated[str, Meta(min_length=1)]
    target: str = ""
    name: str = ""  # its file's, unless given
    task: Task | None = None
    positive: str | None = None
    weight: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    types: dict[str, ColumnType] = {}
    features: tuple[str, ...] | None = None
    rows: Count | Literal["all"] | None = None
    group: str | None = None
    time: str | None = None
    metric: Metric | None = None


class Preprocessing(Section, frozen=True, kw_only=True):
    """How typed columns become a matrix, before any PCA."""

    # Numbers take the mean; a missing category is a level, its mode, or its cluster's mode.
    # "keep" leaves a number missing, and "drop" removes the rows.
    missing: Missing = "level"
    mixture_components: Count = 21
    encoding: Encoding = "onehot"
    scale: Scale = "standard"
    scale_dummies: bool = False
    max_correlation: Portion | None = None
    dtype: Literal["float32", "float64"] = "float32"


class Experiment(Preprocessing, frozen=True, kw_only=True):
    """One suite file. Once loaded, `target` is a tuple and `name` is set."""

    data: str
    target: str | Annotated[tuple[str, ...], Meta(min_length=1)]
    models: Annotated[tuple[ModelGrid, ...], Meta(min_length=1)]
    # In place of `data`. Before it runs, each becomes an experiment, which is `table_of` this one.
    tables: tuple[str | TableEntry, ...] = ()
    table_of: str = ""
    name: str = ""
    title: str = ""
    description: str = ""
    gpu_note: str = ""  # shown atop the report of a GPU run
    task: Task | None = None
    positive: str | None = None
    weight: str | None = None  # the column of each row's weight, in fits and scores
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # use these even if they look like identifiers
    types: dict[str, ColumnType] = {}  # by column, where the reader is not to guess
    features: tuple[str, ...] | None = None
    rows: Count | Literal["all"] | tuple[Count, ...] = "all"  # several sizes make a scaling sweep
    # For these models, when it is a number. Their default settings expect a target near 1.
    standardise_target: tuple[str, ...] = ("svm", "mlp")
    log_target: bool = False  # also try each model on the logarithm of a skewed, positive target
    threshold: bool = False  # learn the decision threshold for two classes
    y_scores: bool = False  # give every case ROC AUC and the like, whatever it is ranked by
    pca: PcaSizes = ("none",)
    threads: tuple[Count, ...] = ()  # each configuration is timed at each count
    batch_sizes: tuple[Count, ...] = ()  # rows at a time, for the latency of prediction
    budget: Positive | Literal["none"] = "none"  # seconds for the whole command
    timeout: Positive = 900  # seconds for each case
    train_score: bool = False  # for every case, not only the top models
    diagnostics: bool = True  # refit the top models for train score, ROC AUC and latency
    # Permutations of each column, for its importance. "auto" takes what 5% of the run's time buys.
    permutations: Annotated[int, Meta(ge=0)] | Literal["auto"] = "auto"
    plots: tuple[Plot, ...] = ()  # those that cost extra work or space; the rest follow the grids
    split: Split = field(default_factory=Split)
    clean: Clean = field(default_factory=Clean)
    select: Select = field(default_factory=Select)

    @property
    def targets(self) -> tuple[str, ...]:
        return (self.target,) if isinstance(self.target, str) else self.target

    @property
    def entries(self) -> list[TableEntry]:
        return [TableEntry(data=each) if isinstance(each, str) else each for each in self.tables]

    @property
    def holdout_seeds(self) -> tuple[int | None, ...]:
        return self.select.holdout.seeds if self.select.holdout else (None,)

    @property
    def max_rows(self) -> int | None:
        rows = self.rows
        return None if rows == "all" else max(rows) if isinstance(rows, tuple) else rows

    @property
    def ranks_by_y_score(self) -> bool:
        return bool(self.select.metric and METRICS[self.select.metric].needs == "y_score")

    @property
    def threshold_metric(self) -> str:
        """The one that a threshold is learnt for: the ranking's, if that can judge one."""
        name = self.select.metric or "f1"
        return "f1" if self.ranks_by_y_score or METRICS[name].is_one_sided else name

    def ranked_threads(self, cores: int) -> int:
        """The count at which models are searched and ranked: the most that fits. 0 for none."""
        return max((n for n in self.threads if n <= cores), default=min(self.threads, default=0))

    def preprocessing(
        self, scale: str = "", encoding: str = "", missing: str = ""
    ) -> Preprocessing:
        """The experiment's own, with a model's overrides."""
        own = {name: getattr(self, name) for name in Preprocessing.__struct_fields__}
        given: dict[str, Any] = {"scale": scale, "encoding": encoding, "missing": missing}
        return Preprocessing(**own | {name: value for name, value in given.items() if value})

    def overrides(self, settings: Preprocessing) -> dict[str, Any]:
        """The encoding and missing values, as records hold them: where they are not its own."""
        given = {key: getattr(settings, key) for key in ("encoding", "missing")}
        return {key: value for key, value in given.items() if value != getattr(self, key)}

    def with_split(self, chosen: Split | None) -> "Experiment":
        return replace(self, split=chosen) if chosen else self

    def splitter(self, *, final: bool = False) -> Splitter:
        """The search's or, if `final` and there is one, the final hold-out's."""
        if final and self.select.holdout:
            return self.split.for_holdout(self.select.holdout.test).splitter
        return self.split.splitter

    def seeds(self, stage: int) -> list[int]:
        seeds = self.select.stages[stage - 1].seeds if stage else self.split.seeds
        return list(dict.fromkeys(seeds))

    def fold_count(self, stage: int) -> int:
        return len(self.seeds(stage)) * self.splitter().count


class Suite(Section, frozen=True):
    """One experiment, or the folder of them that makes a study."""

    name: str
    title: str
    experiments: tuple[Experiment, ...]
    passed_over: tuple[str, ...] = ()  # files in a folder of tables that were not taken for one

    @property
    def model_names(self) -> dict[str, str]:
        """By the name that each has in the results."""
        return {grid.title: grid.name for e in self.experiments for grid in e.models}
