"""One SCM, several rival ones, or none."""

from collections.abc import Mapping, Sequence

from ..graph import Graph
from .scm import SCM

type Rivals = SCM | Sequence[SCM] | Mapping[str, SCM] | None


def named_scms(given: Rivals, graph: Graph) -> dict[str, SCM]:
    """The SCMs by name; the default one if none is given."""
    if given is None:
        return {"default": SCM.default(graph)}
    listed = given if isinstance(given, list | tuple) else [given]
    numbered = {f"diagram {number}": scm for number, scm in enumerate(listed, 1)}
    named = {}
    for name, scm in (given if isinstance(given, Mapping) else numbered).items():
        if not isinstance(scm, SCM):
            raise TypeError(f"scm must be a fitted SCM, not {scm!r:.60}. See SCM(spec).fit(graph).")
        scm.observe(graph)
        named[str(name)] = scm
    if not named:
        raise ValueError("scm is empty. Pass at least one fitted SCM, or None.")
    return named


def one_scm(given: SCM | None, graph: Graph) -> SCM:
    first, *others = named_scms(given, graph).values()
    if others:
        raise ValueError("This question takes one SCM. Ask it of each rival in turn.")
    return first
