"""Keeping text in a CSV file from being run as a formula."""

import re

# Also after a semicolon, tab or line break: in some countries' spreadsheets, that is where a cell starts.
_CELL = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"""(?=[ "]*(?:[=+@\uff1d\uff0b\uff0d\uff20]|-(?![\d.]*\Z)))"""  # a negative number is harmless
_BARE = re.compile(rf"{_CELL}{_FORMULA}|^(?=\s)")
_ESCAPED = re.compile(rf"{_CELL}'{_FORMULA}|^'(?=\s)")


def escape_formulas(text: str) -> str:
    return _BARE.sub("'", text)


def unescape_formulas(text: str) -> str:
    return _ESCAPED.sub("", text)
