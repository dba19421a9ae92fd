"""What ties a filed report to the very data, model and SCM that it is about."""

import datetime
from collections.abc import Mapping
from typing import Any

from .. import __version__
from ..graph import Graph
from ..scm import SCM
from ..training import Model
from ..training.fingerprint import fingerprint

_SHOWN = 16  # digits of a fingerprint


def record(settings: Mapping[str, Any], **audited: Any) -> dict[str, Any]:
    """`audited` has the things to take fingerprints of, by name."""
    return {
        "date": datetime.datetime.now(datetime.UTC).date().isoformat(),
        "version": __version__,
        "settings": {name: value for name, value in settings.items() if value is not None},
        "fingerprints": {
            name: fingerprint(_content(thing))[:_SHOWN]
            for name, thing in audited.items()
            if thing is not None
        },
    }


def _content(thing: Any) -> Any:
    """What stays the same through saving and loading."""
    if isinstance(thing, Graph):
        return thing, dict(thing.columns), thing.values.get(thing.target or "")
    if isinstance(thing, SCM):
        return thing.diagram, thing.mechanisms
    if isinstance(thing, Model) and not thing.is_external:
        return dict(thing.network.state_dict()), thing.network.design, thing.reader
    return [_content(part) for part in thing] if isinstance(thing, list) else thing
