"""Every hand-written layer and backward pass, against finite differences."""

import numpy as np
import pytest
import scipy.sparse
import torch
from torch.autograd import gradcheck
from torch.func import functional_call

from causalgraphfair.graph import Topology
from causalgraphfair.methods.group.fairgat import FairAttention, FairGATLayer
from causalgraphfair.methods.group.fairvgnn import Mask
from causalgraphfair.methods.group.fmp import FairPropagation
from causalgraphfair.nn import ENCODERS, Messages, SparseOperator
from causalgraphfair.nn.alike import Alike
from causalgraphfair.nn.autoencoder import GraphAutoencoder, edge_loss
from causalgraphfair.nn.groups import covariances, memberships
from causalgraphfair.nn.layers import GATLayer
from causalgraphfair.nn.messages import Weighted
from causalgraphfair.nn.standardize import Standardize

CPU = torch.device("cpu")
GROUPS = np.array([0, 1, 1, 0, 0, 1, 0, 1])


@pytest.fixture(params=[False, True], ids=["undirected", "directed"])
def messages(request):
    """A hub, leaves, a node with only a self-loop, and an isolated one."""
    source, target = np.array([[1, 0], [2, 0], [3, 0], [3, 4], [4, 5], [6, 6]]).T
    return Messages(Topology(8, source, target, request.param), CPU, groups=GROUPS)


@pytest.fixture
def x():
    """Nodes 1 and 2 are twins, so their attention scores tie."""
    torch.manual_seed(0)
    values = torch.randn(8, 3, dtype=torch.float64)
    values[2] = values[1]
    return values.requires_grad_()


def is_right(module, x, *others):
    names, weights = zip(*module.double().named_parameters(), strict=True)

    def run(x, *weights):
        return functional_call(module, dict(zip(names, weights, strict=True)), (x, *others))

    return gradcheck(run, (x, *weights))


@pytest.mark.parametrize("name", ENCODERS)
def test_encoders(name, messages, x):
    encoder = ENCODERS[name](width=2)
    encoder.build(3)
    assert is_right(encoder, x, messages)


def test_attention_by_group(messages, x):
    layer = FairGATLayer(3, 2, design=FairAttention(0.5, 0.5))
    assert is_right(layer, x, messages)


def test_attention_among_the_alike(x):
    alike = Alike.of_pairs(np.array([5, 0, 2]), np.array([0, 1, 0]), np.r_[0.3, 0.9, 0.9], 8, CPU)
    layer = GATLayer(3, 3).double()
    assert gradcheck(lambda x: layer.attend(x, x, alike.operator, alike.weights), x)
    assert gradcheck(alike.bias, x)


@pytest.mark.parametrize("aggregate", Messages.AGGREGATES)
def test_weighted_messages(aggregate, messages, x):
    weights = torch.linspace(0.3, 1.7, len(messages.plain.columns)).double().requires_grad_()
    assert gradcheck(lambda x, w: getattr(Weighted(messages, w), aggregate)(x), (x, weights))


def test_the_mean_of_one_neighbour_does_not_depend_on_its_weight(x):
    pair = Messages(Topology(8, np.array([0]), np.array([1]), False), CPU)
    weights = torch.ones(2, dtype=torch.float64, requires_grad=True)
    Weighted(pair, weights).mean(x).sum().backward()
    np.testing.assert_allclose(weights.grad, 0, atol=1e-12)


def test_a_symmetric_pattern_may_list_its_entries_in_any_order(x):
    entries = np.ones(6), np.array([2, 1, 2, 0, 0, 1]), np.array([0, 2, 4, 6, 6, 6, 6, 6, 6])
    operator = SparseOperator(scipy.sparse.csr_array(entries, shape=(8, 8)), CPU, symmetric=True)
    weights = torch.arange(6.0).double().requires_grad_()
    assert gradcheck(operator.weighted, (weights, x))


def test_a_weight_on_its_clamp_can_leave_it():
    mask = Mask(2, clamp=0.3).eval()
    parked = mask.clamped(torch.tensor([[5.0, -5.0]])).requires_grad_()
    mask(parked).sum().backward()
    torch.testing.assert_close(parked.grad, mask.logits.detach().sigmoid()[None])


@pytest.mark.parametrize("fairness", [0.0, 0.001, 3.0])
def test_fair_propagation(fairness, messages, x):
    messages.once("members", lambda: memberships(GROUPS, 2, CPU).double())
    assert gradcheck(lambda x: FairPropagation(fairness, 0.3, 3).solve(x, messages), x)


def test_statistics_of_groups_with_a_constant_column_and_an_absent_group(x):
    members = memberships(GROUPS, 3, CPU).double()
    tied = torch.cat([x.detach(), torch.ones(8, 1)], dim=1).requires_grad_()
    assert gradcheck(Standardize(4).double(), tied)
    assert gradcheck(lambda values: covariances(values, members), tied)


def test_the_autoencoder(messages, x):
    network = GraphAutoencoder(3, 1, 2, density=0.2).double()
    assert gradcheck(lambda x: network.encode(x, messages), x)
    ends = torch.tensor([[1, 2, 3], [0, 0, 4]])
    assert gradcheck(lambda x: edge_loss(x.exp(), *ends, messages.topology.directed), x)
