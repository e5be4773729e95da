"""Finding a suite by name or path, and reading it."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect
from msgspec.structs import replace

from bench import resources
from bench.errors import InputError, encodable, unknown
from bench.read.sources import BUILT_IN
from bench.suite.schema import Experiment, Suite

# In a folder, this file holds the study's title and the keys that its experiments share.
STUDY_FILE = "study.toml"
# Tables and lists within each other. A grid of tuples needs 7.
MAX_NESTING = 20


def shipped() -> list[str]:
    entries = resources.folder("suites").iterdir()
    return sorted(e.stem for e in entries if e.suffix == ".toml" or (e / STUDY_FILE).is_file())


def load_suite(name: str | Path) -> Suite:
    """A shipped suite, one experiment of it ("study/experiment"), a file or a folder."""
    path = _find(str(name))
    # Not hidden ones, such as those that macOS adds to an archive and an editor's locks.
    listed = set(path.glob("[!.]*.toml")) - {path / STUDY_FILE}
    files = [path] if path.is_file() else sorted(listed)
    if not files:
        raise InputError(f"{path} holds no .toml file with an experiment")
    study = files[0].with_name(STUDY_FILE)
    shared = _read(study) if study.is_file() else {}
    title = shared.pop("title", None)
    experiments = tuple(_experiment(file, shared) for file in files)
    if path.is_file():
        title = experiments[0].title
    stem = encodable(path.resolve().stem)
    return Suite(name=stem, title=str(title or stem), experiments=experiments)


def convert(written: Mapping[str, Any], where: str) -> Experiment:
    """Check keys and types. Messages begin with `where`."""
    try:
        _check_keys(written, inspect.type_info(Experiment), "")
        if written.get("tables"):
            if written.get("data"):
                raise InputError("give either data or tables")
            written = {"data": "", "target": "", **written}
        experiment = msgspec.convert(written, Experiment)
        splitter = experiment.splitter()
        if experiment.select.holdout and not splitter.allows_holdout:
            raise InputError(f"select.holdout does not go with split.{splitter.key}")
        if experiment.select.race:
            _check_race(experiment)
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{where}: {str(error).replace('$.', '')}") from None
    return replace(experiment, target=tuple(dict.fromkeys(experiment.targets)))


def _check_race(experiment: Experiment) -> None:
    select = experiment.select
    rivals = {
        "select.stages": select.stages,
        "select.deviations": select.deviations,
        "several row counts": isinstance(experiment.rows, tuple),
    }
    for name in filter(rivals.get, rivals):
        raise InputError(f"select.race does not go with {name}")


def _find(name: str) -> Path:
    root = resources.folder("suites")
    places = [Path(), root] if name.partition("/")[0] in shipped() else [Path()]
    for path in (place / spelling for place in places for spelling in (name, f"{name}.toml")):
        if os.path.isfile(path) or (os.path.isdir(path) and any(path.glob("*.toml"))):
            return path.parent if path.name == STUDY_FILE else path
    parts = (f"{file.parent.name}/{file.stem}" for file in root.glob("*/*.toml") if "/" in name)
    raise unknown("suite", name, [*shipped(), *parts], "(and no such file, or folder of them)")


def _read(file: Path) -> dict[str, Any]:
    too_deep = InputError(f"{file} nests tables or lists more than {MAX_NESTING} deep")
    try:
        written = tomllib.loads(text := file.read_text("utf-8-sig"))
    except RecursionError:
        raise too_deep from None
    except UnicodeDecodeError:
        raise InputError(f"{file} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        shown = ""
        if line := re.search(r"at line (\d+)", str(error)):
            # Escaped, which shows a no-break space or a curly quote for what it is.
            shown = ": " + ascii(text.split("\n")[int(line[1]) - 1][:80])
        raise InputError(f"{file} cannot be read as TOML: {error}{shown}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read as TOML: {error}") from None
    if not _nests_within(written, MAX_NESTING):
        raise too_deep
    return written


def _nests_within(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return levels > 0 and all(_nests_within(each, levels - 1) for each in inner)


def _experiment(file: Path, shared: Mapping[str, Any]) -> Experiment:
    experiment = convert({"name": encodable(file.stem), **shared, **_read(file)}, str(file))

    def located(data: str) -> str:
        return data if data in BUILT_IN else str(file.parent / os.path.expanduser(data))

    if tables := tuple(replace(each, data=located(each.data)) for each in experiment.entries):
        return replace(experiment, tables=tables)
    return replace(experiment, data=located(experiment.data))


def _check_keys(written: Any, expected: inspect.Type, path: str) -> None:
    """Name the nearest key or choice, which msgspec's own message would not."""
    where = path and f"in {path.lstrip('.')}"
    match expected, written:
        case inspect.UnionType(types=options), _:
            for option in options:
                _check_keys(written, option, path)
        case inspect.VarTupleType(item_type=item), list() | tuple():
            for value in written:
                _check_keys(value, item, path)
        case inspect.DictType(value_type=item), dict():
            for key, value in written.items():
                _check_keys(value, item, f"{path}.{key}")
        case inspect.LiteralType(values=choices), str() if written not in choices:
            if written.strip().isdecimal():
                raise InputError(f"{written!r} {where} is text; write a number without quotes")
            raise unknown("value", written, map(str, choices), where)
        case inspect.StructType(fields=fields), dict():
            types = {field.name: field.type for field in fields}
            for key, value in written.items():
                if key not in types:
                    raise unknown("key", key, types, where)
                _check_keys(value, types[key], f"{path}.{key}")
