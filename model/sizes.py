"""Amounts of memory and disk, held in megabytes."""

import re

from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_MEGABYTES

_SIZE = re.compile(r"([0-9]{1,18})(?:([kmgt])b?)?", re.ASCII | re.IGNORECASE)
_UNITS = "MGTPE"


def parse_size(text: str) -> int:
    """A whole number of megabytes, or of K, M, G or T. Kilobytes round up."""
    match = _SIZE.fullmatch(text)
    if not match:
        raise InvalidArgument(f"{text!r} is not a size such as 500, 512M or 4G")
    kilobytes = int(match[1]) << 10 * "kmgt".index((match[2] or "m").lower())
    if kilobytes >> 10 > MAX_MEGABYTES:
        raise InvalidArgument(f"{text!r} is too large")
    return -(-kilobytes // 1024)


def format_size(megabytes: int, convert: bool = True) -> str:
    """A size moves to the next unit only when it is a whole or half multiple of it."""
    if not megabytes:
        return "0"
    amount, unit = float(megabytes), 0
    while convert and amount >= 1024 and amount % 512 == 0 and unit < len(_UNITS) - 1:
        amount, unit = amount / 1024, unit + 1
    return f"{amount:.{0 if amount.is_integer() else 2}f}{_UNITS[unit]}"
