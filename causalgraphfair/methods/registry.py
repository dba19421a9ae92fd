"""Methods by name."""

import re
from collections.abc import Sequence
from typing import cast

from ..common import listing, unknown
from ..graph import Graph, KnowledgeGraph
from ..graph.tasks import KNOWLEDGE, TASKS, task_of
from .base import Method
from .classic.adversarial_debiasing import AdversarialDebiasing
from .classic.covariance_constraint import CovarianceConstraint
from .classic.equalized_odds import EqualizedOddsThresholds
from .classic.lfr import LFR
from .classic.prejudice_remover import PrejudiceRemover
from .classic.reject_option import RejectOption
from .classic.reweighing import Reweighing
from .combined import Combined
from .counterfactual import Counterfactual
from .gear import Gear
from .group.edits import Edits
from .group.fairaug import FairAug
from .group.fairedit import FairEdit
from .group.fairgat import FairGAT
from .group.fairgnn import FairGNN
from .group.fairnorm import FairNorm
from .group.fairvgnn import FairVGNN
from .group.fmp import FMP
from .group.graphair import Graphair
from .individual.fairness_graph import FairnessGraph
from .individual.guide import Guide
from .individual.inform import InFoRM
from .individual.rawlsgcn import RawlsGCN
from .individual.redress import Redress
from .knowledge.adversarial_filter import AdversarialFilter
from .knowledge.kl_uniform import KLUniform
from .links.contrastive import FairContrast
from .links.crosswalk import CrossWalk
from .links.debayes import DeBayes
from .links.deepwalk import DeepWalk
from .links.fairadj import FairAdj
from .links.fairdrop import FairDrop
from .links.fairwalk import FairWalk
from .links.filters import CompositionalFilters
from .links.monet import Monet
from .links.rewiring import GreedyRewiring
from .links.uge import UGE
from .links.wasserstein import WassersteinAutoencoder
from .nifty import Nifty
from .plain import Plain, Unaware
from .recipe import Recipe
from .recommendation.fairgo import FairGo
from .recommendation.marketing import Marketing
from .recommendation.personal_filters import PersonalFilters
from .recommendation.popularity import PopularityCorrelation
from .recommendation.provider_guarantee import ProviderGuarantee
from .recommendation.upsampling import ProviderUpsampling
from .recommendation.user_groups import UserGroupReranking
from .recommendation.yao_huang import YaoHuang

#: A name, an object, or several of either.
type MethodSpec = str | Recipe | Sequence[str | Recipe]

_KINDS: list[type[Recipe]] = [
    *(Counterfactual, Plain, Unaware, Nifty, Gear),
    *(FairGNN, Edits, FairVGNN, FairEdit, FMP, FairGAT, FairAug, FairNorm, Graphair),
    *(InFoRM, Redress, Guide, FairnessGraph, RawlsGCN),
    *(
        Reweighing,
        LFR,
        PrejudiceRemover,
        CovarianceConstraint,
        AdversarialDebiasing,
        EqualizedOddsThresholds,
        RejectOption,
    ),
    *(DeepWalk, FairWalk, CrossWalk),
    *(
        UGE,
        FairDrop,
        FairContrast,
        FairAdj,
        WassersteinAutoencoder,
        CompositionalFilters,
        Monet,
        DeBayes,
        GreedyRewiring,
    ),
    *(PopularityCorrelation, Marketing, YaoHuang, ProviderUpsampling, PersonalFilters, FairGo),
    *(UserGroupReranking, ProviderGuarantee),
    *(KLUniform, AdversarialFilter),
]
_FOR_EVERY_TASK = (Counterfactual, Plain, Unaware)
_METHODS = {kind.name: kind for kind in _KINDS}


def names(task: str | None = None) -> list[str]:
    """The names that `train` accepts, or those for one task."""
    if task is not None and task not in TASKS:
        raise unknown("task", task, TASKS)
    general = (Plain,) if task == KNOWLEDGE else _FOR_EVERY_TASK
    return [
        name
        for name, kind in _METHODS.items()
        if task is None or task in kind.tasks or kind in general
    ]


def task_for(graph: Graph | KnowledgeGraph, method: Recipe, asked: str | None) -> str:
    task = task_of(graph, asked, method.tasks[0])
    if task == KNOWLEDGE and task not in method.tasks and not isinstance(method, Plain):
        raise ValueError(
            f"The method {method.name!r} has no meaning for a knowledge graph. Pass method= "
            f"one of {listing(names(KNOWLEDGE))}."
        )
    return task


def resolve(method: MethodSpec) -> Recipe:
    if isinstance(method, Recipe):
        return method
    if isinstance(method, type) and issubclass(method, Recipe):
        raise TypeError(f"Pass an object rather than the class: method={method.__name__}().")
    if isinstance(method, str) and "+" in method:
        method = method.split("+")
    if isinstance(method, list | tuple):
        parts = [part for one in method for part in resolve(one).parts]
        if others := [part.name for part in parts if not isinstance(part, Method)]:
            raise ValueError(f"Only methods for nodes combine, and {others[0]!r} is none.")
        return Combined(cast(list[Method], parts))
    name = re.sub("[ -]", "_", str(method).strip().lower())
    if name not in _METHODS:
        raise unknown("method", method, _METHODS)
    return _METHODS[name]()
