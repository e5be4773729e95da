"""Paths as text that can be stored and shown, though a file's name need not be UTF-8."""

import os
import re
from pathlib import Path

_SURROGATES = 0xDC00  # Python reads an undecodable byte as this code point plus the byte


def path_text(path: str | Path) -> str:
    """`path` with each undecodable byte written as in a URL: caf%E9.csv."""
    return re.sub("[\udc80-\udcff]", lambda byte: f"%{ord(byte[0]) - _SURROGATES:X}", str(path))


def real_path(text: str | Path) -> Path:
    """The path that `path_text` gave `text` for."""
    raw = re.sub("%([89A-F][0-9A-F])", lambda byte: chr(_SURROGATES + int(byte[1], 16)), str(text))
    return Path(raw if not os.path.exists(text) and os.path.exists(raw) else text)
