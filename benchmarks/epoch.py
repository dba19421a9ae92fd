"""One training epoch on Bail: our encoders against the same model on PyG's edge_index layers.

Both sides run through `train`, so each epoch has its optimiser step and its share of validation.
"""

import sys

import torch
import torch_geometric.nn as pyg
from timing import median_seconds, show_ratio

import causalgraphfair as cgf

EPOCHS = 30


class OnPyG(torch.nn.Module):
    def __init__(self, layer: type, features: int, width: int = 32) -> None:
        super().__init__()
        self.convs = torch.nn.ModuleList([layer(features, width), layer(width, width)])

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        for conv in self.convs:
            x = torch.nn.functional.elu(conv(x, edge_index))
        return x


def main(device: str = "cpu") -> None:
    graph = cgf.datasets.bail(published=True)
    features = graph.to_pyg().num_features
    for name, layer in {"gcn": pyg.GCNConv, "sage": pyg.SAGEConv, "gat": pyg.GATConv}.items():
        jobs = {
            side: lambda encoder=encoder: cgf.train(
                graph, method="plain", encoder=encoder, epochs=EPOCHS, device=device, progress=False
            )
            for side, encoder in {"ours": name, "PyG": OnPyG(layer, features)}.items()
        }
        seconds = median_seconds(jobs, repeats=3)
        show_ratio(name, {side: total / EPOCHS for side, total in seconds.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
