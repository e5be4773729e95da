"""The top of the best fitted tree, as a picture and as Graphviz text."""

from collections.abc import Sequence
from itertools import count

from bench.records.schema import TreeNode
from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.plots.tree import Box, boxes
from bench.stats import summary


def section(found: Findings, pictures: Pictures) -> list[str]:
    details = summary.details(found.run, found.dataset)
    ranked = (r for r in found.ranking.order(found.results) if r.config.key in details)
    trees = ((r, tree) for r in ranked if (tree := details[r.config.key].tree))
    result, tree = next(trees, (None, None))
    if result is None or tree is None:
        return []
    root = _box(tree, found.info.classes)
    scaled = result.config.scale != "none" and not result.config.pca
    return [
        pictures.add("tree", "The top of the tree", lambda: boxes(root)),
        markdown.join(
            f"{found.label(result)}. Rows that meet a condition go left.",
            f"Thresholds are on {result.config.scale}-scaled values." if scaled else "",
            pictures.add_graphviz("tree", "Graphviz text", graphviz(root)),
        ),
    ]


def graphviz(root: Box) -> str:
    lines, numbers = ["digraph tree {", "  node [shape=box];"], count()

    def visit(box: Box) -> int:
        number = next(numbers)
        label = r"\n".join(map(_quoted, box.lines))
        lines.append(f'  {number} [label="{label}"];')
        for child, side in zip(box.children, ("yes", "no"), strict=False):
            lines.append(f'  {number} -> {visit(child)} [label="{side}"];')
        return number

    visit(root)
    return "\n".join([*lines, "}\n"])


def _quoted(line: str) -> str:
    return markdown.one_line(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _box(node: TreeNode, classes: Sequence[str]) -> Box:
    lines = []
    if node.feature is not None and node.threshold is not None:
        lines += [node.feature, f"≤ {wording.number(node.threshold, 4)}"]
    code = max(range(len(node.value)), key=node.value.__getitem__)
    mean = f"mean {wording.number(node.value[0], 4)}"
    lines.append(wording.counted(node.rows, "row"))
    lines.append(f"{node.value[code]:.0%} {classes[code]}" if classes else mean)
    return Box(lines, code, [_box(child, classes) for child in node.children])
