"""Random numbers that are a function of (seed, variable, node), not of the order of drawing.

So a node gets the same noise whether it is changed alone or with everyone, in any process.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..common import Array, plain

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive_seed(*parts: object) -> int:
    """A 63-bit seed that is unrelated to the seed of any other `parts`."""
    text = repr([plain(part) for part in parts]).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little") >> 1


@dataclass(frozen=True, eq=False)
class Noise:
    """One stream of random numbers for each key."""

    seed: int
    keys: Array

    def stream(self, name: object) -> "Noise":
        """Independent noise for the same nodes."""
        return Noise(derive_seed(self.seed, name), self.keys)

    def take(self, rows: Array | slice) -> "Noise":
        return Noise(self.seed, self.keys[rows])

    def paired_with(self, others: Array) -> "Noise":
        """One stream for each pair of a key and another integer, in that order."""
        return Noise(self.seed, _scramble(self.keys + _GOLDEN * (others.astype(np.uint64) + 1)))

    def uniform(self, name: object = "") -> Array:
        """One number strictly between 0 and 1 for each key."""
        bits = _scramble(self.keys + np.uint64(derive_seed(self.seed, name)))
        return ((bits >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52


def _scramble(bits: Array) -> Array:
    """The SplitMix64 finaliser, in place."""
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits
