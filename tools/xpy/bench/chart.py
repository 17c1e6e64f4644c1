"""The time ratios as an SVG bar chart, with their confidence intervals."""

import math
from collections.abc import Sequence
from itertools import groupby
from xml.etree import ElementTree

from .results import Result

LABELS, PLOT, MARGIN, LINE = 230, 480, 50, 16
STEP = 0.1
INK, GRID, BAR = "#222", "#ddd", "#4878a8"


def draw(results: Sequence[Result]) -> str:
    """Each bar runs from 1, the baseline, to its row's median."""
    ends = [end for it in results for end in it.time_interval or ()]
    first = math.floor(min([1, *ends]) / STEP)
    last = max(math.ceil(max([1, *ends]) / STEP), first + 1)
    suites = [(name, list(own)) for name, own in groupby(results, lambda it: it.suite)]
    width, height = LABELS + PLOT + MARGIN, LINE * (len(results) + 2 * len(suites) + 3)
    style = {"font-family": "sans-serif", "font-size": "12", "fill": INK}
    svg = ElementTree.Element("svg", style, xmlns="http://www.w3.org/2000/svg")
    svg.attrib |= {"width": str(width), "height": str(height)}

    def add(tag: str, text: str = "", **attributes: float | str) -> None:
        spelled = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.1f}"
            for name, value in attributes.items()
        }
        element = ElementTree.SubElement(svg, tag, spelled)
        element.text, element.tail = text, "\n"

    def place(ratio: float) -> float:
        return LABELS + PLOT * (ratio / STEP - first) / (last - first)

    add("rect", width=width, height=height, fill="white")
    add("text", "Time with isolation, as a ratio to the baseline", x=LABELS, y=LINE)
    for tick in range(first, last + 1, math.ceil((last - first) / 12)):
        x = place(tick * STEP)
        add("line", x1=x, x2=x, y1=2.5 * LINE, y2=height - LINE / 2, stroke=GRID)
        add("text", f"{tick * STEP:.1f}", x=x, y=2.2 * LINE, text_anchor="middle")
    y = 2 * LINE
    for name, own in suites:
        y += 2 * LINE
        add("text", name, x=8, y=y, font_weight="bold")
        for result in own:
            y += LINE
            add("text", result.name, x=20, y=y)
            if result.time_ratio is None or result.time_interval is None:
                add("text", "not measured", x=place(1) + 4, y=y)
                continue
            left, right = sorted([place(1), place(result.time_ratio)])
            add("rect", x=left, y=y - 10, width=max(right - left, 1), height=11, fill=BAR)
            low, high = map(place, result.time_interval)
            add("line", x1=low, x2=high, y1=y - 4.5, y2=y - 4.5, stroke=INK)
            add("text", f"{result.time_ratio:.2f}", x=max(high, right) + 4, y=y)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
