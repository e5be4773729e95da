"""A chart once it is drawn: as one PNG file, or in strips that a narrow page can stack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import pairwise

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from bench.report.charts import Mark, Strip

MARGIN_PX = 8  # left below a strip's last ink


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # with a palette, and the background in its first pixel
    gaps: Sequence[tuple[int, int]] = ()  # each from one part's right edge to the next one's left
    marks: Sequence[Mark] = ()

    def png(self) -> bytes:
        return _png(self.image)

    def strips(self) -> Iterator[Strip]:
        """From left to right, cut only where no ink is."""
        pixels = np.asarray(self.image)
        ink = pixels != pixels[0, 0]
        cuts = (_widest_blank(ink, *gap) for gap in self.gaps)
        for left, right in pairwise([0, *filter(None, cuts), self.image.width]):
            last = int(np.flatnonzero(ink[:, left:right].any(axis=1)).max(initial=0))
            part = self.image.crop((left, 0, right, min(last + MARGIN_PX, self.image.height)))
            marks = [replace(m, x=m.x - left) for m in self.marks if left <= m.x < right]
            yield Strip(_png(part), part.size, marks, is_first=left == 0)


def _widest_blank(ink: np.ndarray, left: int, right: int) -> int | None:
    """The middle of the widest run of blank columns between those two."""
    inked = np.flatnonzero(np.r_[True, ink[:, left:right].any(axis=0), True])
    widths = np.diff(inked)
    return int(left + inked[widths.argmax()] + widths.max() // 2 - 1) if widths.max() > 2 else None


def _png(image: Image.Image) -> bytes:
    signature = PngInfo()
    signature.add_text("Software", "fitbench")  # so that it is not taken for a user's own
    image.save(file := BytesIO(), "PNG", pnginfo=signature)
    return file.getvalue()
