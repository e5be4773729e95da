"""A tree of labelled boxes."""

from itertools import count

from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from bench.report.charts import TreeBox
from bench.report.plots import canvas

SLOT_PX = 140  # the width that a box of the lowest level gets
LEVEL_PX = 120
LINE_CHARACTERS = 19


def boxes(root: TreeBox) -> Figure:
    placed: list[tuple[TreeBox, float, int, list[float]]] = []  # with x, level and children's x
    slots = count()

    def place(box: TreeBox, level: int) -> float:
        children = [place(child, level + 1) for child in box.children]
        x = (children[0] + children[-1]) / 2 if children else next(slots)
        placed.append((box, x, level, children))
        return x

    place(root, 0)
    width, depth = next(slots), 1 + max(level for _, _, level, _ in placed)
    size = (SLOT_PX * width, LEVEL_PX * depth)
    figure, (ax,) = canvas.panels(size=size, left=10, right=10, above=0, below=0)
    ax.set(xlim=(-0.5, width - 0.5), ylim=(depth - 0.5, -0.5))
    ax.set_axis_off()
    for box, x, level, children in placed:
        for child in children:
            ax.plot([x, child], [level, level + 1], color=canvas.GREY, linewidth=1)
        colour = canvas.series(box.colour)["color"]
        tint = tuple(0.8 + 0.2 * part for part in to_rgb(colour))
        frame = {"boxstyle": "round,pad=0.35", "facecolor": tint, "edgecolor": colour}
        words = "\n".join(canvas.wrapped(line, LINE_CHARACTERS, lines=3) for line in box.lines)
        ax.text(x, level, words, ha="center", va="center", fontsize=8, bbox=frame)
    return figure
