"""A tree of labelled boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from bench.report.plots import canvas

SLOT_PX = 140  # the width that a box of the lowest level gets
LEVEL_PX = 120
LINE_CHARACTERS = 19


@dataclass(frozen=True)
class Box:
    lines: Sequence[str]
    colour: int  # an index into the palette
    children: Sequence["Box"]


@dataclass(frozen=True)
class _Placed:
    box: Box
    x: float
    level: int
    children: Sequence["_Placed"]


def boxes(root: Box) -> Figure:
    placed, slots = [], count()

    def place(box: Box, level: int) -> _Placed:
        children = [place(child, level + 1) for child in box.children]
        x = (children[0].x + children[-1].x) / 2 if children else next(slots)
        placed.append(_Placed(box, x, level, children))
        return placed[-1]

    place(root, 0)
    width, depth = next(slots), 1 + max(node.level for node in placed)
    size = (SLOT_PX * width, LEVEL_PX * depth)
    figure, (ax,) = canvas.panels(size=size, left=10, right=10, above=0, below=0)
    ax.set(xlim=(-0.5, width - 0.5), ylim=(depth - 0.5, -0.5))
    ax.set_axis_off()
    for node in placed:
        for child in node.children:
            ax.plot([node.x, child.x], [node.level, child.level], color=canvas.GREY, linewidth=1)
        colour = canvas.series(node.box.colour)["color"]
        tint = tuple(0.8 + 0.2 * part for part in to_rgb(colour))
        frame = {"boxstyle": "round,pad=0.35", "facecolor": tint, "edgecolor": colour}
        words = "\n".join(canvas.wrapped(line, LINE_CHARACTERS, lines=3) for line in node.box.lines)
        ax.text(node.x, node.level, words, ha="center", va="center", fontsize=8, bbox=frame)
    return figure
