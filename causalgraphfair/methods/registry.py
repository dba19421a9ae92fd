"""Methods by name."""

from ..common import unknown
from .base import Method
from .counterfactual import Counterfactual
from .gear import Gear
from .nifty import Nifty
from .plain import Plain, Unaware

_METHODS: dict[str, type[Method]] = {
    kind.name: kind for kind in (Counterfactual, Plain, Unaware, Nifty, Gear)
}


def names() -> list[str]:
    """The names that `train` accepts."""
    return list(_METHODS)


def resolve(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if str(method).lower() not in _METHODS:
        raise unknown("method", method, _METHODS)
    return _METHODS[method.lower()]()
