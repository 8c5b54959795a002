"""Which charset some bytes are in. Every answer is chardet's."""

import codecs
from functools import lru_cache

import chardet

from autobook.errors import AutobookError

#: Enough of a file to tell UTF-16 and UTF-32 from the rest.
HEAD_BYTES = 48
_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
#: Those that game records come in. A few names are too little text to choose among all there are.
#: EUC-JP is left out: it is rare, and chardet takes a fifth of GBK records for it.
_NARROW = (
    "utf-8", "gb18030", "cp932", "cp949", "big5", "iso-2022-jp", "cp1252", "cp1251", "koi8-r",
)  # fmt: skip
# chardet chooses a byte order by counting letters, and game records are half punctuation.
_AS_LETTERS = bytes.maketrans(b"[];()|.+-:0123456789", b"x" * 20)


def named(name: str) -> str:
    """The codec that a user means."""
    try:
        b"a".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise AutobookError(f"{name[:40]!r} is not a known charset") from None
    return codecs.lookup(name).name


def of_file(head: bytes) -> str:
    """UTF-16 or UTF-32, or else UTF-8, which stands for every charset that extends ASCII."""
    return _of_head(head[:HEAD_BYTES].translate(_AS_LETTERS))


@lru_cache(maxsize=1000)
def _of_head(head: bytes) -> str:
    found = chardet.detect(
        head, include_encodings=(*_WIDE, "ascii", "utf-8"), no_match_encoding="utf-8"
    )
    return str(found["encoding"]) if str(found["encoding"]).lower() in _WIDE else "utf-8"


@lru_cache(maxsize=100)
def declared_as(label: str) -> str | None:
    """None for a label that is no charset, or that a file in ASCII cannot truly declare."""
    try:
        found = chardet.detect(
            b"", empty_input_encoding=label.replace("_", "-"), compat_names=False
        )
    except ValueError:
        return None
    return found["encoding"] if extends_ascii(str(found["encoding"])) else None


def of_text(text: bytes, declared: str | None) -> str:
    """The declared charset, unless chardet finds the text invalid in it, or valid as UTF-8."""
    # chardet takes a declaration only in a form that it knows.
    declaration = f'<meta charset="{declared}">'.encode() if declared else b""
    candidates = (*_NARROW, declared or "utf-8")
    found = chardet.detect(declaration + text, max_bytes=4000, include_encodings=candidates)
    return found["encoding"] or "utf-8"


def extends_ascii(codec: str) -> bool:
    return b"(;A[]".decode(codec, errors="replace") == "(;A[]"
