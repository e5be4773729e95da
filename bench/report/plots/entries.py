"""Each entry of the confusion matrix as a share of the test rows, model by model."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from bench.report.plots import canvas

Shares = NDArray[np.float64]  # split, true class, predicted class


def entry_bars(
    models: Mapping[str, Shares], majority: Shares, classes: Sequence[str], deviations: float
) -> Figure:
    names = [*(canvas.text(name, 64) for name in models), "majority baseline"]
    stacks, count = [*models.values(), majority], len(classes)
    figure, axes = canvas.panels(
        count**2,
        columns=count,
        size=(600 // count, 20 * len(names)),
        left=24,
        above=40,
        indent=canvas.text_px(names),
    )
    places = np.arange(len(names))
    colours = [*[canvas.PALETTE[0]] * len(models), canvas.PALETTE[3]]
    for index, ax in enumerate(axes):
        true, predicted = divmod(index, count)
        means = np.array([stack[:, true, predicted].mean() for stack in stacks])
        reach = deviations * np.array([stack[:, true, predicted].std(ddof=1) for stack in stacks])
        ax.hlines(places, means - reach, means + reach, colors=colours)
        ax.scatter(means, places, c=colours, s=20)
        ax.set_yticks(places, names if predicted == 0 else [""] * len(names))
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.xaxis.set_major_locator(MaxNLocator(6 - count))
        said = [canvas.text(classes[code], 18) for code in (true, predicted)]
        ax.set_title(f"True {said[0]}\npredicted {said[1]}")
        if true == count - 1:
            ax.set_xlabel(f"Share of rows ± {deviations} deviations")
    return figure
