"""What an object that was saved in an earlier format needs, to become one of today's."""

from typing import Any


def migrated(version: int, name: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of the class `name`, from those that a file of this format holds."""
    return _added_in_2(name, fields) | fields if version < 2 else fields


def _added_in_2(name: str, fields: dict[str, Any]) -> dict[str, Any]:
    if name == "Classification":
        # Format 1 took the last label where none was given, so only another one was surely given.
        is_given = fields["favorable"] != fields["column"].levels[-1]
        return {"threshold": None, "is_favorable_given": is_given}
    if name in ("Regression", "NoLabel"):
        return {"threshold": None, "tolerance": 0.1}
    return {}
