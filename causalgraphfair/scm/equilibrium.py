"""The values at which everyone's response to their peers is what their peers respond to."""

from collections.abc import Callable

_MOST_ROUNDS = 500
_SETTLED, _NEARLY = 1e-6, 0.5  # in standard deviations of the column


def equilibrium[Values](
    respond: Callable[[Values], Values],
    start: Values,
    distance: Callable[[Values, Values], float],
    name: str,
) -> Values:
    """Everyone responds again and again. `distance` is the largest move, in standard deviations."""
    values, earlier = start, start
    for _ in range(_MOST_ROUNDS):
        following = respond(values)
        if distance(following, values) <= _SETTLED:
            return following
        # Whole numbers can leave a few nodes a unit apart for ever.
        if distance(following, earlier) == 0 and distance(following, values) <= _NEARLY:
            return following
        earlier, values = values, following
    raise ValueError(
        f"The peer effects in {name!r} reach no equilibrium. A node must follow its neighbours' "
        "mean by less than one for one."
    )
