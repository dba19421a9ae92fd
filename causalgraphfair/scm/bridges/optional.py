"""DoWhy is an extra, because pip refuses it on the versions of Python that we support."""

import importlib.util

INSTALL_DOWHY = 'python -m pip install --ignore-requires-python "dowhy>=0.14"'


def has_dowhy() -> bool:
    return importlib.util.find_spec("dowhy") is not None


def require_dowhy(feature: str) -> None:
    if not has_dowhy():
        message = f"{feature} needs DoWhy. Install it with: {INSTALL_DOWHY}"
        raise ModuleNotFoundError(message, name="dowhy")
