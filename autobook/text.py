"""Making other programs' and people's text safe to show, and safe to share."""

import os
import re
from collections.abc import Iterable

HIDDEN = "***"
#: A shorter value, such as `1`, is hidden only after its name, since it occurs everywhere.
SHORTEST_SECRET = 4
#: The same for the variables that we inherit, most of which hold ordinary words.
SHORTEST_INHERITED = 12

# Colours and cursor movements, then window titles and links.
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAKS = re.compile(r"[\t\n\u2028\u2029]")

# Few commands need these, so they are compiled only when used.
_SECRET_NAME = r"(?:token|secret|passw(?:or)?d|credentials?|key|auth)"
_VALUE = r"""(?P<value>"[^"\n]*"|'[^'\n]*'|[^\s'",]+)"""
_NAMED_VALUES = [
    rf"(?<![\w-])[A-Z][A-Z0-9_]+={_VALUE}",
    rf"""(?i){_SECRET_NAME}["']?[ \t]*[=:][ \t]*{_VALUE}""",
    rf"(?i)(?:(?<!\S)-[\w-]{{0,40}}{_SECRET_NAME}|\bbearer)[ \t]+{_VALUE}",
    r"(?<=://)(?P<value>[^\s/@]+)(?=@)",
]
_HOME_ALONE = (
    r"(?i)(?<![\w.\\/])(?:[a-z]:)?[\\/]++(?:home|users)[\\/]+[^\\/\s'\",:;)]+"
    r"(?![^\s'\",:;)]| [^\\/\n'\",:;=]*\w[\\/])"
)
# A folder's name may have spaces, but none before a word that begins an option or another path.
_FOLDERS = (
    r"(?:(?<![\w.:/\\])|(?<=\w:)(?!//)|(?<=file:))(?:[A-Za-z]:|~[\w-]*|\.\.?)?[\\/]++"
    r"""(?:[^\s\\/"',:;=]+(?: [^\s\\/"',:;=~.-][^\s\\/"',:;=]*){0,3}[\\/]+)+"""
)


def printable(text: str) -> str:
    """Without escape sequences and control characters. Tabs and line feeds stay."""
    return text if text.isprintable() else _CONTROLS.sub("", _ESCAPES.sub("", text))


def one_line(text: str) -> str:
    """Printable, with a space for each tab and line break."""
    return _BREAKS.sub(" ", printable(text))


def named_secrets(text: str) -> list[str]:
    """The values in `NAME=VALUE`, `--token VALUE`, `https://VALUE@host` and the like."""
    matches = (match for pattern in _NAMED_VALUES for match in re.finditer(pattern, text))
    return [match["value"].strip("\"'") for match in matches]


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    """Printable, and without folders, environment values or `secrets`. A file's name stays."""
    text = printable(text)
    inherited = [
        value
        for name, value in os.environ.items()
        if len(value) >= SHORTEST_INHERITED or re.search(_SECRET_NAME, name.lower())
    ]
    for value in sorted({*secrets, *inherited}, key=len, reverse=True):
        if len(value) >= SHORTEST_SECRET and value in text:
            # A folder that begins a path is left to go with the rest of the path's folders.
            more = r"(?![\\/])" if os.path.isabs(value) else ""  # noqa: PTH117
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_]){more}", HIDDEN, text)
            text = text.replace(value, HIDDEN) if len(value) >= 8 and not more else text
    for pattern in _NAMED_VALUES:
        text = re.sub(pattern, lambda m: m.string[m.start() : m.start("value")] + HIDDEN, text)
    return re.sub(_FOLDERS, "", re.sub(_HOME_ALONE, "~", text))
