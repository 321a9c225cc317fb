"""One-line formatting of the inheritance path of a prior."""

from collections.abc import Sequence


def format_path(path: Sequence[str], prior: float, inherited: float) -> str:
    """Format the node names in `path` with the parts of `prior`; return "" if nothing is inherited.

    >>> format_path(["filthy", "DIRTY"], -0.75, -0.6)
    'filthy → DIRTY −0.60, own −0.15'
    """
    if len(path) < 2:
        return ""
    offset = round(prior - inherited, 2)
    return f"{' → '.join(path)} {_format_signed(inherited)}" + (
        f", own {_format_signed(offset)}" if offset else ""
    )


def _format_signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")
