"""What is known of a model: its class, its input, and which of its settings are the same work."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

from backends.interface import Layout, Request, Shape, Task

Params: TypeAlias = Mapping[str, Any]

# Below this many cells a second BLAS thread gains less than a second case beside the first.
THREADED_CELLS = 20_000_000
# Below this many rows, handing trees or queries to threads costs more than it saves.
THREADED_ROWS = 2_000
# With any of these changed, growing a model in steps is not the same as one fit.
_PREVENT_WARM_START = {"n_iter_no_change", "oob_score", "class_weight", "warm_start"}


@dataclass(frozen=True, eq=False)
class Model:
    is_users: ClassVar[bool] = False

    name: str
    summary: str
    classifier: str | None = None  # "module:Class"
    regressor: str | None = None
    # Seconds on one core. It orders the jobs and is never shown.
    estimated_cost: Callable[[Params, Shape], float] = lambda _, shape: 2e-9 * cells(shape)
    uses_threads: Callable[[Shape], bool] = lambda shape: _is_large(shape)
    threads_parameter: str | None = None  # besides the BLAS and OpenMP pools
    cpu_row_limit: int | None = None  # past this, a CPU fit takes hours

    # The input on which the class is fastest. None: it takes no sparse input.
    sparse_layout: Layout | None = None
    dense_layout: Callable[[Params, Shape], Layout] = lambda *_: "C"
    # The preprocessing that it is best on, in place of the experiment's, where there is no PCA.
    own_input: Mapping[str, str] = field(default_factory=dict)
    takes_frames: bool = False  # with their categories
    takes_missing: bool = False  # numbers that are NaN
    # "module:function": given a frame and the training frame, the frame that the class is given.
    frame_adapter: str | None = None
    adapter_parameters: Sequence[str] = ()  # of the model's, those that it takes too
    needs_non_negative: bool = False
    needs_float64: bool = False  # on a CPU, whose solvers work in the precision of their input
    splits_by_order: bool = False  # only the order of a column's values matters to it
    one_hot_targets: bool = False  # on classes, regress one-hot targets and take the arg-max
    # Why it cannot run on such data on any engine, or None.
    unsuited: Callable[[Params, Shape], str | None] = lambda *_: None
    # Settings that we choose for the class, unless the user gives them.
    chosen_settings: Callable[[Params, Shape], Params] = lambda *_: {}

    warm_start_parameter: str | None = None  # its smaller values are stages of its larger ones
    can_grow: Callable[[Params, Shape], bool] = lambda *_: True  # exactly, on such data
    # One fit gives each smaller size on its way, as `first_rounds`; otherwise it takes warm_start.
    keeps_stages: bool = False
    # Given all the settings, drops those that make no difference and spells the rest in one way.
    canonical: Callable[[Params], Params] = dict
    warm_up_settings: Params = field(default_factory=dict)  # they make a fit short
    kernel_settings: Sequence[str] = ()  # numbers whose value selects a GPU kernel
    has_tree: bool = False  # a fitted one has scikit-learn's tree_

    # Engines bin its columns or draw their own random numbers, so only its scores can match.
    randomised: bool = False
    # Quick, steady settings for its parity check. Several lie on one warm-start path.
    parity_settings: Sequence[Params] = ({},)

    library: str | None = None  # what its rows name as their engine, unless it is scikit-learn's
    extra: str | None = None  # that installs the library
    has_gpu_code: bool = False  # in its own library
    needs_gpu: bool = False  # a user's model that uses the GPU by itself

    def __reduce__(self) -> tuple[Any, ...]:
        from backends.models import catalogue_entry  # which imports this module

        return catalogue_entry, (self.name,)

    def class_path(self, task: Task) -> str | None:
        return self.classifier if task == "classification" else self.regressor

    def suits(self, task: Task) -> bool:
        return self.class_path(task) is not None

    def template(self, task: Task) -> Any:
        """The class or, for a user's model, perhaps an estimator object to copy."""
        return resolve_name(self.class_path(task) or "")

    def load_failure(self) -> str | None:
        """Why its library cannot be used here, with the remedy."""
        return None

    def defaults(self, task: Task) -> Params:
        return _defaults(self.template(task))

    def changed_settings(self, task: Task, params: Params) -> dict[str, Any]:
        """Those that bear on the result and differ from the defaults. Equal means equal work."""
        usual = self.defaults(task)
        given = self.canonical({**usual, **params})
        usual = {**usual, **self.canonical(usual)}
        return {
            key: value
            for key, value in given.items()
            # As text, since max_features=1 is not max_features=1.0.
            if repr(value) != repr(usual[key]) and key != "verbose"
        }

    def warm_start_size(self, task: Task, params: Params) -> int | None:
        """Its place on a warm-start path, such as its number of trees; None if it is on none."""
        parameter = self.warm_start_parameter
        if not parameter or _PREVENT_WARM_START & self.changed_settings(task, params).keys():
            return None
        return params.get(parameter, self.defaults(task)[parameter])

    def path_settings(self, task: Task, params: Params) -> dict[str, Any]:
        """Equal for the configurations of one warm-start path."""
        settings = self.changed_settings(task, params)
        if self.warm_start_size(task, params):
            settings.pop(self.warm_start_parameter or "", None)
        return settings

    def layout(self, request: Request) -> Layout:
        if request.shape.frame:
            return "frame"
        if request.shape.sparse and self.sparse_layout:
            return self.sparse_layout
        return self.dense_layout(request.params, request.shape)

    def our_settings(self, request: Request) -> dict[str, Any]:
        """The chosen ones that the user has not given."""
        given = {*request.params, *self.changed_settings(request.task, request.params)}
        chosen = self.chosen_settings(request.params, request.shape)
        return {name: value for name, value in chosen.items() if name not in given}

    def build(self, request: Request, template: Any) -> Any:
        """A fresh estimator of a class with scikit-learn's interface."""
        chosen = dict(self.chosen_settings(request.params, request.shape))
        if "random_state" in _defaults(template):
            chosen["random_state"] = request.seed
        if self.threads_parameter:
            chosen[self.threads_parameter] = request.threads
        return template(**chosen | dict(request.params))


@cache
def _defaults(kind: type) -> Params:
    return {key: each.default for key, each in inspect.signature(kind).parameters.items()}


def cells(shape: Shape) -> float:
    return shape.rows * shape.columns * (shape.density if shape.sparse else 1)


def _is_large(shape: Shape) -> bool:
    return cells(shape) >= THREADED_CELLS and not shape.sparse


def has_many_rows(shape: Shape) -> bool:
    return shape.rows >= THREADED_ROWS
