"""The version of how cells are run. Cells of two versions are never compared.

Raise `METHOD` in a release that changes what the model is shown, or what it is allowed to do.
"""

FIRST_METHOD = 1
METHOD = 2


def key_parts(method: int, *, jailed: bool = False) -> tuple[int | str, ...]:
    """What a digest takes in for the method. Those of the first were made without it."""
    if method == FIRST_METHOD:
        return ()
    return (method, "jailed") if jailed else (method,)
