"""HTML that works offline. Charts are plain elements, so that they fit a phone and hold text."""

import base64
import html
import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from ..common import plain
from ..scm import EDGES
from ..scm.diagram import Diagram
from ..storage import FilePath, write_atomically
from .figure import Figure, group_name, shown
from .figures.price import LOWER_THAN
from .verdict import Measure

_MAX_DRAWN_VARIABLES = 40
_SHARES = ("rate", "predictive_value", "accuracy", "share")


class Bar(NamedTuple):
    """Places are percentages of the chart's width."""

    label: str
    text: str
    start: float
    length: float
    interval: tuple[float, float] | None


class Line(NamedTuple):
    place: float
    words: str


def render(template: str, path: FilePath | None, **context: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("causalgraphfair.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (
        budget_bars,
        by_key,
        cell,
        column_bars,
        cost_in_words,
        drawn,
        figure_bars,
        group_name,
    )
    templates.globals |= {helper.__name__: helper for helper in helpers}
    text = templates.get_template(template).render(**context)
    if path is not None:
        write_atomically(path, text.encode())
    return text


def framed(text: str) -> str:
    """For a notebook, whose own styles the page must not touch."""
    size = "width:100%;height:44rem;border:0"
    return f'<iframe sandbox title="Report" style="{size}" srcdoc="{html.escape(text)}"></iframe>'


def embedded(figure: Any) -> dict[str, Any]:
    """A matplotlib figure as the source and width of an image."""
    import matplotlib

    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "report"}):  # else each page has other ids
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
    return {"source": source, "width": round(90 * figure.get_figwidth())}


def drawn(diagram: Diagram, sensitive: tuple[str, ...]) -> dict[str, Any] | None:
    from ..scm.bridges.drawing import draw

    is_legible = 0 < len(diagram.order) <= _MAX_DRAWN_VARIABLES
    return embedded(draw(diagram, sensitive)) if is_legible else None


def cell(value: Any, column: Any) -> str:
    value = plain(value)
    if isinstance(value, Mapping):  # a plan
        steps = [f"{name}: {new}" for name, new in value.items() if name != EDGES]
        ties = value.get(EDGES)
        steps += [f"ties: +{len(ties.add)}, -{len(ties.remove)}"] if ties else []
        return "; ".join(steps)
    if column == "size":
        return f"{value:,.0f}"
    if not isinstance(value, float):
        return str(value)
    return "none" if math.isinf(value) else shown(value, str(column).endswith(_SHARES))


def by_key(table: pd.DataFrame) -> Iterator[tuple[Any, pd.DataFrame]]:
    """The rows of each distinct entry of the index."""
    codes, keys = table.index.factorize()
    return ((key, table[codes == code]) for code, key in enumerate(keys))


def column_bars(values: pd.Series, low: pd.Series | None, high: pd.Series | None) -> list[Bar]:
    limits = [values * np.nan if ends is None else ends for ends in (low, high)]
    texts = [cell(value, values.name) for value in values]
    reach = [0, 1] if str(values.name).endswith((*_SHARES, "auc", "ndcg")) else [0]
    return _bars(
        list(map(group_name, values.index)), texts, np.column_stack([values, *limits]), reach
    )


def budget_bars(rates: Mapping[Any, float], measure: Measure) -> tuple[list[Bar], Line]:
    """Flip rates on a scale of at least two budgets, so that a small rate looks small."""
    values = pd.Series(rates, dtype=float)
    reach = max(2 * measure.allowed, values.max())
    numbers = np.column_stack([values, np.full((len(values), 2), np.nan)])
    texts = [shown(value, is_share=True) for value in values]
    line = Line(round(100 * measure.allowed / reach, 2), measure.limit)
    return _bars(list(map(group_name, values.index)), texts, numbers, [0, reach]), line


def cost_in_words(cost: Figure, figures: Mapping[str, Figure]) -> str:
    own = figures[cost.name.removesuffix("_cost")]
    rival = cost.meaning.removeprefix(LOWER_THAN)
    return f"{own.label} is {own.show()}, against {own.show(own.value + cost.value)} for {rival}"


def figure_bars(figures: list[Figure], least_reach: float) -> list[Bar]:
    numbers = np.array([(figure.value, figure.low, figure.high) for figure in figures])
    return _bars(
        [f.label.strip() for f in figures],
        [f.show() for f in figures],
        numbers,
        [-least_reach, least_reach],
    )


def _bars(labels: list[str], texts: list[str], numbers: Any, reach: Sequence[float]) -> list[Bar]:
    known = np.r_[numbers[np.isfinite(numbers)], reach]
    places = np.c_[np.zeros(len(numbers)), np.nan_to_num(numbers[:, 0]), numbers[:, 1:]]
    places = (100 * (places - known.min()) / (np.ptp(known) or 1)).round(2).tolist()
    return [
        Bar(
            label, text, min(zero, value), abs(value - zero), None if np.isnan(low) else (low, high)
        )
        for label, text, (zero, value, low, high) in zip(labels, texts, places, strict=True)
    ]
