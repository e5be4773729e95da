"""train.py, and the files that it reads."""

import sys
import textwrap
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from backends.user_code import local_modules, sent_by_value
from bench.refit.bundle import bundled_source
from bench.refit.code import OUR_MODULE, WIDTH, Variable, Writer
from bench.refit.on_cpu import FittedModel
from bench.refit.training_file import TrainingFile

MODEL, SCRIPT, CODE, COLUMNS = "model.joblib", "train.py", f"{OUR_MODULE}.py", "columns.py"
ROWS, TABLE, ESTIMATOR = "rows.txt", "training_rows.parquet", "estimator.pkl"
_ALWAYS_NEEDED = ("joblib", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy")


def script_files(fitted: FittedModel, file: TrainingFile) -> dict[str, bytes]:
    model = fitted.model
    files = {CODE: bundled_source().encode(), COLUMNS: _columns_module(model.columns).encode()}
    names = {id(model.columns): "COLUMNS", id(model.estimator): "estimator"}
    writer = Writer()
    if fitted.refit.model.is_users and not _has_source(model.estimator):
        with sent_by_value([model.estimator]):
            files[ESTIMATOR] = cloudpickle.dumps(model.estimator)
        shown = textwrap.wrap(ascii(" ".join(repr(model.estimator).split()))[1:-1], WIDTH - 2)
        estimator = "".join(f"# {line}\n" for line in shown)
        estimator += f'estimator = joblib.load(HERE / "{ESTIMATOR}")  # unfitted'
    else:
        estimator = writer.line("estimator = ", model.estimator)
    writer.names = names
    definition = writer.line("model = ", model)
    if file.positions is not None:
        files[ROWS] = "".join(f"{row}\n" for row in file.positions.tolist()).encode()
    if file.copy is not None:
        files[TABLE] = file.copy.to_parquet(index=False)
    loading = _loading(file, writer)
    imports = writer.import_lines()
    ours = imports.pop()
    numpy = "import numpy as np\n" if file.positions is not None else ""
    standard = ["import hashlib"] * bool(file.sha256) + ["import sys", "from pathlib import Path"]
    standard += [line for line in imports if line.split()[1] in sys.stdlib_module_names]
    imports = [line for line in imports if line not in standard]
    blocks = [
        _header(fitted, file),
        "\n".join(standard),
        "\n".join([f"import joblib\n{numpy}import pandas as pd", *imports]),
        f"from columns import COLUMNS  # each column's type, and how its cells are read\n{ours}",
        "HERE = Path(__file__).parent",
        f"{estimator}\n{definition}",
        'if __name__ == "__main__":\n' + textwrap.indent(loading, "    "),
    ]
    return {SCRIPT: ("\n\n".join(blocks) + "\n").encode(), **files}


def requirements(fitted: FittedModel, file: TrainingFile) -> list[str]:
    """The packages that the model and the script need, at their versions here."""
    estimator, names = fitted.model.estimator, list(_ALWAYS_NEEDED)
    if fitted.refit.model.library:
        parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
        modules = {type(part).__module__.partition(".")[0] for part in (estimator, *parts)}
        packages = metadata.packages_distributions() if modules - {"sklearn", "builtins"} else {}
        names += [name for m in modules - {"bench", "backends"} for name in packages.get(m, ())]
    if fitted.refit.model.is_users and not _has_source(estimator):
        names.append("cloudpickle")
    if file.function == "read_excel":
        names.append("python-calamine")
    return [f"{name}=={metadata.version(name)}" for name in sorted(set(names))]


def _header(fitted: FittedModel, file: TrainingFile) -> str:
    needed = "".join(f'#     "{each}",\n' for each in requirements(fitted, file))
    versions = fitted.refit.platform.versions
    made = f"Exported by fitbench {versions['fitbench']} on Python {versions['python']}."
    about = textwrap.fill(f"{made} {fitted.score}".strip(), WIDTH)
    return (
        f'# /// script\n# requires-python = ">=3.11"\n# dependencies = [\n{needed}# ]\n# ///\n'
        f'"""Rebuilds {MODEL}: python {SCRIPT} [the training file, if it has moved]\n\n{about}\n"""'
    )


def _loading(file: TrainingFile, writer: Writer) -> str:
    """The lines that read the rows, fit the model and save it."""
    literal = Writer().line
    default, ending = f'HERE / "{TABLE}"', ""
    if file.path and file.path.is_relative_to(home := Path.home().resolve()):  # names no user
        default = literal("", f"~/{file.path.relative_to(home).as_posix()}")
        ending = ".expanduser()"
    elif file.path:
        default = literal("", str(file.path))
    lines = [
        f"data = Path(sys.argv[1] if sys.argv[1:] else {default}){ending}",
        "if not data.exists():",
        f'    sys.exit(f"{{data}} is not there; give its place: python {SCRIPT} FILE")',
    ]
    if file.sha256:
        lines += [
            f'sha256 = "{file.sha256}"',
            "if hashlib.sha256(data.read_bytes()).hexdigest() != sha256:",
            f'    sys.exit(f"{{data}} has changed, so {ROWS} no longer names its rows")',
        ]
    lines.append(writer.call("table = ", f"pd.{file.function}", Variable("data"), **file.arguments))
    if file.positions is not None:
        lines += [
            "# The rows that cleaning, sampling and any hold-out left, in the run's order.",
            "# For other data, delete this line and the check above.",
            f'table = table.iloc[np.loadtxt(HERE / "{ROWS}", dtype=int)]',
        ]
    target, *weight = (f"table[{literal('', label)}]" for label in file.outcomes)
    lines.append(f"model.fit(table, {target}{''.join(f', sample_weight={w}' for w in weight)})")
    return "\n".join([*lines, f'joblib.dump(model, HERE / "{MODEL}")'])


def _columns_module(columns: Iterable[Any]) -> str:
    text = Writer().line("COLUMNS = ", list(columns))
    about = f'"""The training file\'s columns. ColumnUse, in {CODE}, explains the fields."""'
    return f"{about}\n\nfrom {OUR_MODULE} import ColumnUse\n\n{text}\n"


def _has_source(estimator: Any) -> bool:
    """Whether a user's estimator is wholly a call of installed classes."""
    if local_modules(estimator):
        return False
    writer, scope = Writer(), dict[str, Any]()
    try:
        line = writer.line("estimator = ", estimator)
        exec("\n".join([*writer.import_lines(), line]), scope)
        return bool(joblib.hash(scope["estimator"]) == joblib.hash(estimator))
    except Exception:  # a user's class may raise anything
        return False
