"""The top of the best fitted tree, as a picture and as Graphviz text."""

from collections.abc import Sequence
from itertools import count

from bench.records.schema import TreeNode
from bench.report import wording
from bench.report.blocks import Blocks, Chart, Link
from bench.report.charts import TreeBox
from bench.report.findings import Findings
from bench.report.values import number


def tree(found: Findings) -> Blocks:
    for result, case in found.diagnosed.items():
        if case.tree:
            root, config = _box(case.tree, found.info.classes), result.config
            scaled = config.scale != "none" and not config.pca
            yield Chart("tree", "The top of the tree", root)
            yield (
                f"{found.label(result)}. Rows that meet a condition go left.",
                f'Thresholds are on values with scale = "{config.scale}".' if scaled else "",
                Link("Graphviz text", "tree.dot", _graphviz(root)),
            )
            return


def _graphviz(root: TreeBox) -> str:
    lines, numbers = ["digraph tree {", "  node [shape=box];"], count()

    def visit(box: TreeBox) -> int:
        node = next(numbers)
        label = r"\n".join(map(_quoted, box.lines))
        lines.append(f'  {node} [label="{label}"];')
        for child, side in zip(box.children, ("yes", "no"), strict=False):
            lines.append(f'  {node} -> {visit(child)} [label="{side}"];')
        return node

    visit(root)
    return "\n".join([*lines, "}\n"])


def _quoted(line: str) -> str:
    return wording.one_line(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _box(node: TreeNode, classes: Sequence[str]) -> TreeBox:
    lines = []
    if node.feature is not None and node.threshold is not None:
        lines += [node.feature, f"≤ {number(node.threshold, 4)}"]
    code = max(range(len(node.value)), key=node.value.__getitem__)
    mean = f"mean {number(node.value[0], 4)}"
    lines.append(wording.counted(node.rows, "row"))
    lines.append(f"{node.value[code]:.0%} {classes[code]}" if classes else mean)
    return TreeBox(lines, code, [_box(child, classes) for child in node.children])
