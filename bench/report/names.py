"""Short names for models, where there is little room: the terminal, and plots."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from os.path import commonprefix
from typing import Any

from bench.report.blocks import Block, Chart
from bench.report.values import Value
from bench.report.wording import one_line, shortened
from bench.stats.summary import grouped

WIDTH = 44
# A name up to this long fits a terminal's column as it is.
ALWAYS_FITS = 24

_MODULE = re.compile(r"^[\w.]+:(?=\w)")
_STEPS = re.compile(r"^Pipeline\(steps=\[\('[^']*', (.*)\)\]\)")
_NEXT_STEP = re.compile(r"\), \('[^']*', ")
# A Pipeline's step, up to the next one. Its lists of columns would crowd out the model's name.
_COLUMN_STEP = re.compile(r"(?<=ColumnTransformer)\(.*\)\](, \w+=\w+)*\)(?=\), \(')")
_ARGUMENT = re.compile(r"\w+=[^,()\[\]]+(?=[,)])")


def short_names(names: Iterable[str], width: int = WIDTH) -> dict[str, str]:
    """For each name, one of at most `width` characters that no other has."""
    plain = {name: _plain(name) for name in names}
    # Among names that differ only in their arguments, those that all have say nothing.
    for kin in grouped(plain.items(), lambda entry: _without(entry[1], None)).values():
        shared = set.intersection(*(set(_ARGUMENT.findall(text)) for _, text in kin))
        plain |= {name: _without(text, shared) for name, text in kin if len(text) > width}
    short: dict[str, str] = {}
    for cut, alike in grouped(plain, lambda name: shortened(plain[name], width)).items():
        short |= _told_apart(alike, plain, width) if len(alike) > 1 else {alike[0]: cut}
    for cut, alike in grouped(list(short), short.__getitem__).items():
        if len(alike) > 1:
            short |= {name: f"{shortened(cut, width - 5)} #{n}" for n, name in enumerate(alike, 1)}
    return short


def with_short_names(blocks: Iterable[Block], models: Iterable[str]) -> list[Block]:
    """The blocks, with a short name wherever their text has a model's long one."""
    short = {name: cut for name, cut in short_names(models).items() if len(name) > ALWAYS_FITS}
    if not short:
        return list(blocks)
    pattern = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return [_renamed(block, pattern, short) for block in blocks]


def _plain(name: str) -> str:
    """A class without its module, or a Pipeline as `StandardScaler > SVC(C=10)`."""
    name = one_line(name)
    if len(name) <= ALWAYS_FITS:
        return name
    name = _STEPS.sub(lambda found: _NEXT_STEP.sub(" > ", _COLUMN_STEP.sub("", found[1])), name)
    return _MODULE.sub("", name).replace("()", "")


def _without(name: str, arguments: set[str] | None) -> str:
    """The name less those `key=value` arguments, or less all."""
    name = _ARGUMENT.sub(lambda a: "" if arguments is None or a[0] in arguments else a[0], name)
    return re.sub(r"(?<=\()(, )+|(, )+(?=[,)])", "", name).replace("()", "")


def _told_apart(names: list[str], plain: Mapping[str, str], width: int) -> dict[str, str]:
    """Each name's start, then its text from the word at which it parts from the nearest other."""
    texts = [plain[name] for name in names]
    if len(set(texts)) < len(names):
        texts = [one_line(name) for name in names]
    short, head = {}, width // 3
    for index, (name, text) in enumerate(zip(names, texts, strict=True)):
        others = texts[:index] + texts[index + 1 :]
        shared = max((commonprefix([text, other]) for other in others), key=len)  # noqa: RUF071
        word = len(re.sub(r"[\w=]*$", "", shared))
        start = min(max(word, len(shared) - head), len(text) - (width - head - 1))
        if len(text) > width and start > head:
            text = f"{text[:head]}…{text[start:]}"
        short[name] = text if len(text) <= width else f"{text[: width - 1]}…"
    return short


def _renamed(part: Any, pattern: re.Pattern[str], short: Mapping[str, str]) -> Any:
    if isinstance(part, str):
        return pattern.sub(lambda found: short[found[0]], part)
    if isinstance(part, list | tuple):
        return type(part)(_renamed(each, pattern, short) for each in part)
    if is_dataclass(part) and not isinstance(part, type | Value | Chart):
        within = {f.name: _renamed(getattr(part, f.name), pattern, short) for f in fields(part)}
        return replace(part, **within)
    return part
