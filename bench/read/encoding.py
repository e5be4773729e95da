"""A text file's bytes as UTF-8, which is what the parsers read."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse, islice

import chardet
import pyarrow as pa

from bench.errors import InputError
from bench.read.limits import require_size

_BLOCK_BYTES = 2**16
_SAMPLED_BLOCKS = 16
_PHRASE = re.compile(rb"[A-Za-z\x80-\xff][@-~\x80-\xff][ @-~\x80-\xff]*")
# A few accents tell chardet little. Close calls go to what spreadsheets save, and to Western first.
_COMMON = re.compile(r"(?i)windows|utf|gb|big5|shift|cp9[34]")
_WESTERN_HEAD_START = 0.015


def to_utf8(data: bytes, name: str) -> tuple[bytes, tuple[str, ...]]:
    """The text, and a note that names its encoding if that is a guess."""
    head = data[:4096]
    if head.count(0) * 4 <= len(head) and _is_utf8(data):  # UTF-16 can be valid UTF-8 too
        return data.removeprefix(codecs.BOM_UTF8), ()
    if not (encoding := _detect(head if 0 in head else _non_ascii_phrases(data))):
        raise InputError(f"{name} is not text; save it as CSV in UTF-8")
    text = io.BytesIO()
    try:
        for block in codecs.iterdecode(_blocks(data), encoding):
            text.write(block.encode())
    except UnicodeDecodeError as error:
        line = text.getvalue().count(b"\n") + error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line:,} of {name} is not text in {encoding}, as the rest seems to be; "
            "mend it, or save the file as CSV in UTF-8"
        ) from None
    require_size(text.tell(), name)
    note = f"Read the text as {encoding}. If letters look wrong, save the file as UTF-8."
    return text.getvalue(), () if encoding.upper().startswith("UTF") else (note,)


def as_one_cell(data: bytes) -> pa.Array:
    """All of `data` as an Arrow value, with no copy."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    with suppress(pa.ArrowInvalid):
        as_one_cell(data).cast(pa.large_string())
        return True
    return False


def _detect(sample: bytes) -> str | None:
    found = chardet.detect_all(
        sample, ignore_threshold=True, prefer_superset=True, empty_input_encoding="cp1252"
    )
    return max(found, key=_likelihood)["encoding"]


def _likelihood(guess: chardet.DetectionDict) -> float:
    encoding, confidence = guess["encoding"] or "", guess["confidence"]
    if encoding == "Windows-1252":
        return confidence + _WESTERN_HEAD_START
    return confidence if _COMMON.match(encoding) else confidence / 2


def _non_ascii_phrases(data: bytes) -> bytes:
    """What shows the encoding. chardet judges by the first 16 kB, which may be all digits."""
    blocks = (lines[0] for lines in re.finditer(rb"(?s).{1,%d}[^\r\n]*" % _BLOCK_BYTES, data))
    sampled = islice(filterfalse(bytes.isascii, blocks), _SAMPLED_BLOCKS)
    found = dict.fromkeys(phrase for block in sampled for phrase in _PHRASE.findall(block))
    phrases = list(filterfalse(bytes.isascii, found))
    # A few damaged cells must not make UTF-8 pass for something else.
    in_utf8 = [phrase for phrase in phrases if "\ufffd" not in phrase.decode(errors="replace")]
    chosen = in_utf8 if len(in_utf8) > max(0.7 * len(phrases), 2) else phrases
    return b"".join(phrase + b"," for phrase in chosen)


def _blocks(data: bytes) -> Iterator[bytes]:
    return (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
