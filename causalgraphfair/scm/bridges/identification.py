"""Ask DoWhy whether the data could determine an effect at all."""

from dataclasses import dataclass

from dowhy.causal_identifier import EstimandType, identify_effect_auto

from ...common import listing, unknown
from ..diagram import Diagram
from ..variables import Latent
from .networks import to_networkx

_BEHIND_ROOTS = "latent(whatever links the roots)"


@dataclass(frozen=True, repr=False)
class Identification:
    """`method` is "backdoor", "frontdoor" or "no path", or None if the effect is not identified."""

    treatment: str
    outcome: str
    method: str | None
    variables: tuple[str, ...] = ()  # to adjust for, or the mediators

    @property
    def identified(self) -> bool:
        return self.method is not None

    def __repr__(self) -> str:
        reasons = {
            "backdoor": f"is identified, adjusting for {listing(self.variables, 30) or 'nothing'}",
            "frontdoor": f"is identified through the mediators {listing(self.variables, 30)}",
            "no path": "is zero, because the diagram has no such path",
            None: "is not identified: any estimate rests on the form of the mechanisms",
        }
        return f"The effect of {self.treatment} on {self.outcome} {reasons[self.method]}."


def identify(diagram: Diagram, treatment: str, outcome: str) -> Identification:
    for name in (treatment, outcome):
        if name not in diagram.columns:
            raise unknown("column of the diagram", name, diagram.columns)
    if outcome not in diagram.descendants_of([treatment]):
        return Identification(treatment, outcome, "no path")
    if looped := [name for name in diagram.parents if diagram.has_peers(name)]:
        raise ValueError(f"DoWhy cannot identify effects where peers influence {looped[0]!r}.")
    network = to_networkx(diagram)
    # An SCM here does not say that its roots are independent, only that none causes another.
    roots = [name for name in diagram.columns if not diagram.parents_of(name)]
    network.add_edges_from((_BEHIND_ROOTS, root) for root in roots)
    visible = [str(variable) for variable in diagram.order if not isinstance(variable, Latent)]
    found = identify_effect_auto(
        network, [treatment], [outcome], visible, EstimandType.NONPARAMETRIC_ATE
    )
    for method, variables in (
        ("backdoor", found.get_backdoor_variables),
        ("frontdoor", found.get_frontdoor_variables),
    ):
        if found.estimands.get(method):
            return Identification(treatment, outcome, method, tuple(sorted(variables())))
    return Identification(treatment, outcome, None)
