"""Names of charsets: the one a user gives, the one a record declares, or the one chardet finds."""

import codecs

import webencodings

from autobook.errors import AutobookError, RecordError


class CharsetDoubtError(RecordError):
    """A fault in text beyond ASCII, which naming the charset may cure."""


def named(name: str) -> str:
    """The codec that a user means."""
    try:
        b"a".decode(name, errors="replace")
    except (LookupError, ValueError):
        raise AutobookError(f"{name[:40]!r} is not a known charset") from None
    return codecs.lookup(name).name


def declared_as(label: str) -> str | None:
    """None for a label that is no charset, or that could not itself be written in ASCII."""
    # Editors mean labels as browsers do: Shift_JIS includes Microsoft's additions.
    web = webencodings.lookup(label)
    codec: str = web.codec_info.name if web else label
    try:
        return codec if b"CA[]".decode(codec, errors="replace") == "CA[]" else None
    except (LookupError, ValueError):
        return None


def is_plain_ascii(data: bytes) -> bool:
    """Escapes and zeros are ASCII too, but ISO-2022-JP and UTF-16 are made of them."""
    return data.isascii() and b"\x1b" not in data and b"\0" not in data


def of_file(data: bytes) -> str:
    """The codec for bytes that declare none. chardet names none for binary data."""
    if is_plain_ascii(data):
        return "utf-8"
    import chardet  # Slow to import, and most files never need it.

    found = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, compat_names=False
    )
    return found["encoding"] or "utf-8"
