"""Open saved models and SCMs. It stands here because a file may hold any method's parts."""

from typing import Any

import torch

from .. import storage
from ..common import listing
from ..devices import resolve_device, seeded
from ..nn import ENCODERS
from ..scm import SCM
from ..training.knowledge import SavedKnowledgeModel
from ..training.links import LinkDesign, LinkModel
from ..training.model import Model, SavedModel
from ..training.network import EncoderSpec, Network


def load(
    path: storage.FilePath, *, encoder: EncoderSpec | None = None, device: str = "auto"
) -> Any:
    """The `Model` or `SCM` that was saved at `path`.

    A file holds weights but no code, so a model with a user's own module needs that `encoder`.

    Examples:
        >>> model.save("model.safetensors")
        >>> cgf.load("model.safetensors").predict(graph)[:4].tolist()
        ['no', 'no', 'no', 'yes']
    """
    saved = storage.read(path)
    if isinstance(saved, SCM):
        children = {name for name, parents in saved.diagram.parents.items() if parents}
        if saved.columns and (missing := children - saved.mechanisms.keys()):
            raise storage.damaged(path, f"it has no mechanism for {listing(sorted(missing))}")
        return saved
    if isinstance(saved, SavedKnowledgeModel):
        return saved.opened(path, resolve_device(device))
    if not isinstance(saved, SavedModel):
        raise ValueError(
            f"{path} holds neither a model nor an SCM. If it is a checkpoint, go on from it with "
            "train(..., checkpoint=path)."
        )
    if saved.encoder is not None:
        network = _built_in_network(saved, path)
    elif encoder is None:
        raise ValueError(
            f"The model in {path} was trained with your own module, and files hold no code. "
            "Pass the same module: load(path, encoder=...)."
        )
    else:
        try:
            network = _network(saved, encoder)
            network.load_state_dict(_weights(saved))
        except RuntimeError as error:
            raise ValueError(f"The encoder does not fit the weights in {path}: {error}") from error
    kind = LinkModel if isinstance(saved.design, LinkDesign) else Model
    return kind(network.to(resolve_device(device)).eval(), saved.reader, saved.task, saved.training)


def _built_in_network(saved: SavedModel, path: storage.FilePath) -> Network:
    assert saved.encoder is not None
    name, width, depth = saved.encoder
    if name not in ENCODERS:
        raise storage.damaged(path, f"it names the unknown encoder {name!r}")
    if not any(width in weight.shape for weight in saved.weights.values()):
        raise storage.damaged(path, f"none of its weights has the encoder's width, {width}")
    with storage.rebuilding(path):
        network = _network(saved, ENCODERS[name](width, depth))
        shapes = {key: tuple(weight.shape) for key, weight in network.state_dict().items()}
    if shapes != {key: weight.shape for key, weight in saved.weights.items()}:
        raise storage.damaged(path, "its weights are not those of its network")
    with storage.rebuilding(path):
        network.load_state_dict(_weights(saved))
    return network


def _network(saved: SavedModel, encoder: EncoderSpec) -> Network:
    with seeded(0, torch.device("cpu")):
        return Network.build(encoder, saved.reader, saved.task.width, saved.design)


def _weights(saved: SavedModel) -> dict[str, torch.Tensor]:
    return {key: torch.tensor(value) for key, value in saved.weights.items()}
