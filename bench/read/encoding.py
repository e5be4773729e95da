"""A text file's bytes as UTF-8, which is what the parsers read."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse, islice
from typing import IO

import chardet
import pyarrow as pa

from bench.errors import InputError
from bench.read.limits import require_size

UTF8 = "utf-8"
_HEAD_BYTES, _BLOCK_BYTES = 2**12, 2**16
_BLOCK = re.compile(rb"(?s).{1,%d}[^\r\n]*" % _BLOCK_BYTES)
_SAMPLED_BLOCKS = 16
_PHRASE = re.compile(rb"[A-Za-z\x80-\xff][@-~\x80-\xff][ @-~\x80-\xff]*")
# A lone £ or ñ fits dozens of code pages. Close calls go to what spreadsheets save, Western first.
_HEAD_STARTS = {"(?i)windows|utf|gb|big5|shift|cp9[34]": 0.1, "Windows-1252": 0.015}


def to_utf8(data: bytes, name: str) -> tuple[bytes, str]:
    """The text, and the encoding that it had."""
    if not _is_wide(head := data[:_HEAD_BYTES]) and _is_utf8(data):
        return data.removeprefix(codecs.BOM_UTF8), UTF8
    encoding = _guess(head, (block[0] for block in _BLOCK.finditer(data)), name)
    try:
        text = data.decode(encoding).encode()
    except UnicodeDecodeError as error:
        raise _not_text(data.count(b"\n", 0, error.start) + 1, name, encoding) from None
    require_size(len(text), name)
    return text, encoding


def utf8_blocks(stream: IO[bytes], name: str, size: int) -> tuple[Iterator[bytes], str]:
    """As `to_utf8`, for a stream that is read from its start, `size` bytes at a time."""

    def decoded(encoding: str) -> Iterator[bytes]:
        stream.seek(0)
        decoder, line = codecs.getincrementaldecoder(encoding)(), 1
        try:
            while block := stream.read(size):
                yield decoder.decode(block).encode()
                line += block.count(b"\n")
            yield decoder.decode(b"", final=True).encode()
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise _not_text(line, name, encoding) from None

    stream.seek(0)
    if not _is_wide(head := stream.read(_HEAD_BYTES)):
        with suppress(InputError):
            deque(decoded("utf-8"), 0)
            return decoded("utf-8-sig"), UTF8
    stream.seek(0)
    blocks = iter(lambda: stream.read(_BLOCK_BYTES) + stream.readline(size), b"")
    return decoded(encoding := _guess(head, blocks, name)), encoding


def encoding_notes(encoding: str) -> tuple[str, ...]:
    """One that names the encoding, if that is a guess."""
    note = f"Read the text as {encoding}. If letters look wrong, save the file as UTF-8."
    return () if encoding.upper().startswith("UTF") else (note,)


def _is_wide(head: bytes) -> bool:
    """UTF-16 can be valid UTF-8 too."""
    return head.count(0) * 4 > len(head)


def _guess(head: bytes, blocks: Iterator[bytes], name: str) -> str:
    sample = head if 0 in head else _non_ascii_phrases(blocks)
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, prefer_superset=True, empty_input_encoding="cp1252"
    )
    if not (encoding := max(guesses, key=_likelihood)["encoding"]):
        raise InputError(f"{name} is not text; save it as CSV in UTF-8")
    return encoding


def _not_text(line: int, name: str, encoding: str) -> InputError:
    return InputError(
        f"line {line:,} of {name} is not text in {encoding}, as the rest seems to be; "
        "mend it, or save the file as CSV in UTF-8"
    )


def as_one_cell(data: bytes) -> pa.Array:
    """All of `data` as an Arrow value, with no copy."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])


def _is_utf8(data: bytes) -> bool:
    with suppress(pa.ArrowInvalid):
        as_one_cell(data).cast(pa.large_string())
        return True
    return False


def _likelihood(guess: chardet.DetectionDict) -> float:
    starts = (by for names, by in _HEAD_STARTS.items() if re.match(names, guess["encoding"] or ""))
    return guess["confidence"] + sum(starts)


def _non_ascii_phrases(blocks: Iterator[bytes]) -> bytes:
    """What shows the encoding. chardet judges by the first 16 kB, which may be all digits."""
    blocks = filterfalse(bytes.isascii, blocks)
    found = dict.fromkeys(_PHRASE.findall(b"".join(islice(blocks, _SAMPLED_BLOCKS))))
    phrases = list(filterfalse(bytes.isascii, found))
    # A few damaged cells must not make UTF-8 pass for something else.
    in_utf8 = [phrase for phrase in phrases if "\ufffd" not in phrase.decode(errors="replace")]
    chosen = in_utf8 if len(in_utf8) > max(0.7 * len(phrases), 2) else phrases
    return b"".join(phrase + b"," for phrase in chosen)
