"""Numbers, counts and lists as they appear in summaries and error messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import floor, isfinite, log10

LEDGERS = {"RMSEC": "calibration", "RMSECV": "cross-validation", "RMSEP": "the test set"}


def format_number(value: float, n_digits: int = 4) -> str:
    """Format with `n_digits` significant digits, using an exponent only for extreme values."""
    if not isfinite(value):
        return "n/a"
    is_large = 10 ** (n_digits - 1) <= abs(value) < 1e9
    return f"{value:,.0f}" if is_large else f"{value:#.{n_digits}g}"


def format_estimate(value: float, lower: float, upper: float, name: str, unit: str = "") -> str:
    """Return "0.24 (`name` 0.20 to 0.29)", with no more digits than the interval supports."""
    if not 0 < upper - lower < float("inf"):
        return format_number(value, 3) + unit
    n_decimals = -floor(log10(min(value - lower or upper - value, upper - lower) / 2))
    n_decimals = max(n_decimals, 0) if unit else n_decimals  # 95%, and not 100%
    texts = [
        f"{round(x, n_decimals):z,.{max(n_decimals, 0)}f}{unit}" for x in (value, lower, upper)
    ]
    return f"{texts[0]} ({name} {texts[1]} to {texts[2]})"


def format_count(count: int, noun: str) -> str:
    """Return "1 sample" or "2 samples"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[object], max_items: int = 6) -> str:
    """Join `items` with commas, quoting strings and truncating after `max_items`."""
    texts = [f"'{item}'" if isinstance(item, str) else str(item) for item in items]
    suffix = f" and {len(texts) - max_items:,} more" if len(texts) > max_items else ""
    return ", ".join(texts[:max_items]) + suffix


def format_suggestion(value: object, choices: Iterable[object]) -> str:
    """Return " Did you mean ...?" with the choice closest to `value`, or "" if none is close."""
    by_spelling = {str(choice).casefold(): choice for choice in choices}
    matches = get_close_matches(str(value).casefold(), by_spelling, n=1)
    return f" Did you mean {by_spelling[matches[0]]!r}?" if matches else ""
