"""Komi, results, ranks and handicaps, as servers and editors in several languages spell them."""

import re
import unicodedata
from functools import lru_cache

from autobook.errors import RecordError

_NUMERALS = "零一二三四五六七八九"
_NUMBER = r"\d+(?:\.\d+)?"
_BLACK = r"b|black|schwarz|noirs?|negras?|nero|pretas?|zwart|ч[её]рные|ч|黑|黒|흑"
_WHITE = r"w|white|weiss|weiß|blancs?|blancas?|bianco|brancas?|wit|белые|б|白|백"
_SIDE = re.compile(rf"(?<![a-zа-я])(?:({_BLACK})|({_WHITE}))(?![a-zа-я])")
_WON = r"\+|\bw[io]ns?\b|gewinnt|siegt|gagn|gana|vince|venc|wint|выигр|побед|[胜勝승]"
_LOST = (
    r"resign|\blos(?:es|t)\b|forfeit|gibt auf|verliert|abandon|perd|сдал|проигр|"
    r"[负負败敗패]|投了|认输|認輸|超时|超時|時間切れ|기권"
)
_DRAW = (
    r"0(?:\.0)?|=|draw|drawn|jigo|tie|remis|unentschieden|nul|empate|patta|ничья|"
    r"和|和棋|和局|平局|持碁|ジゴ|引き?分け?|무승부|빅"
)
_NO_WINNER = (
    r"^$|^[?-]+$|void|unknown|unfinished|both|no result|none|n/a|suspend|adjourn|not |annul|cancel"
    r"|playing|triple|打ち?掛|無勝負|无胜负|中断|中止|未完|不明|不詳|不详|両負|双负|무효"
)


@lru_cache(maxsize=1000)
def _normal(text: str) -> str:
    """Lower case, with full-width forms, decimal commas, halves and CJK numerals made plain."""
    text = unicodedata.normalize("NFKC", text.replace("½", ".5")).lower().replace("−", "-")
    text = re.sub(r"(?<=\d)\s*[,'](?=\d)|(?<=\d)\s+\.(?=5)", ".", text)
    text = re.sub(
        r"([二三]?)十([一-鿿]?)",
        lambda m: f"{_NUMERALS.index(m[1] or '一')}{m[2]}" if m[2] and m[2] in _NUMERALS
        else f"{_NUMERALS.index(m[1] or '一')}0{m[2]}",
        text,
    )  # fmt: skip
    text = text.translate(str.maketrans(_NUMERALS + "初", "01234567891"))
    return " ".join(text.split())


def counts_stones(rules: str) -> bool:
    """Whether an `RU` value names Chinese counting, where a stone is worth two points."""
    return bool(re.match(r"(?i)chin|cn$|中[国國]", rules))


def read_komi(text: str, fox: bool = False, rules: str = "") -> float | None:
    """In points. None if the record gives none. `fox` says that the Fox server wrote it."""
    plain = _normal(text)
    if plain in ("", "?", "-", "n/a", "unknown"):
        return None
    if re.fullmatch(r"none|no komi|nil|なし|無し?|无|不贴目?|없음", plain):
        return 0.0
    match = re.fullmatch(
        r"(?:komi:? ?|コミ|[黑黒]?[贴貼]|덤 ?)?([+-]?)(\d*\.?\d+|\d+\.)?\s*(?:[又 ](\d)/([24]))?"
        r"\s*(points?|pts?\.?|moku|punkte?|目|点|집|子)?(半|반)?",
        plain,
    )
    if not match or not (match[2] or match[6]):
        raise RecordError("unreadable komi", f"KM[{text[:40]}]")
    sign, whole, numerator, denominator, unit, half = match.groups()
    value = float(whole or 0) + (int(numerator) / int(denominator) if numerator else 0)
    if half:
        value += 0.5
    if value >= 100 or (fox and value in (25, 50, 75)):
        value /= 100  # Fox writes hundredths, of stones where the rules are Chinese.
        # Some of its clients write points all the same, and no komi is as high as five stones.
        if value == 3.5 or (value < 5 and counts_stones(rules)):
            unit = "子"
        elif 1 <= value < 5 and not value % 0.5 and not rules:
            raise RecordError("ambiguous komi", f"KM[{text[:40]}] is {value:g} or {2 * value:g}")
    elif value in (55, 65, 75):
        raise RecordError("ambiguous komi", f"KM[{text[:40]}] may mean {value / 10}")
    # Chinese counting gives komi in stones, each worth two points: 3.75 is 7.5.
    if unit == "子" or value % 0.5 == 0.25:
        value *= 2
    if value % 0.5 or value >= 100:
        raise RecordError("unreadable komi", f"KM[{text[:40]}]")
    return -value if sign == "-" else value


def margin_fits(result: str, komi: float) -> bool:
    """The board counts in whole points, so a margin ends in a half just if the komi does.

    A margin that ends otherwise is an estimate, or is in stones.
    """
    match = re.fullmatch(rf"[bw] ?\+ ?({_NUMBER})", _normal(result))
    margin = float(match[1]) if match else 0
    return not margin or (margin - komi) % 1 != 0.5


@lru_cache(maxsize=1000)
def read_result(text: str) -> str:
    """SGF's own spelling: `B+R`, `W+3.5`, `B+`, `0`, or `?` where there is no known winner."""
    plain = _normal(text)
    if re.fullmatch(rf"(?:{_DRAW})(?:\s*\(.*\))?", plain):
        return "0"
    sides = list(_SIDE.finditer(plain))
    if not re.match(r"[bw]\s*\+", plain) and re.search(_NO_WINNER, plain):
        return "?"
    if not sides:
        raise RecordError("unreadable result", f"RE[{text[:40]}]")
    # Each colour's verb is between it and the next colour.
    ends = [side.start() for side in sides[1:]] + [len(plain)]
    winners = set()
    for side, end in zip(sides, ends, strict=True):
        clause, colour = plain[side.end() : end], int(bool(side[2]))
        # The last byte of a garbled character may be the letter B or W.
        garbled = side[0].isascii() and not plain[: side.start()].isascii()
        bare = (
            len(sides) == 1
            and not garbled
            and re.fullmatch(rf"\s*(?:by\b.*|{_NUMBER}|[rt]|中押し?|불계)?", clause)
        )
        if re.search(_WON, clause) or bare:
            winners.add(colour)
        elif re.search(_LOST, clause):
            winners.add(1 - colour)
        if clause.lstrip().startswith("+"):
            break
    if len(winners) != 1:
        raise RecordError("unreadable result", f"RE[{text[:40]}]")
    return f"{'BW'[winners.pop()]}+{_margin(plain)}"


def _margin(plain: str) -> str:
    if match := re.match(rf"[bw]\s*\+\s*({_NUMBER}$|[rtf](?=$|esign|ime|orfeit))", plain):
        # Servers write W+0.0 for a win whose margin they did not record.
        return match[1].upper() if match[1].strip("0.") else ""
    return "R" if re.search(r"resign|中[盘盤押]|불계|投了|认输", plain) else ""


def read_rank(text: str) -> int | None:
    """1 kyu is 0, 1 dan is 1, and professionals, from 11, rank above every amateur."""
    plain = _normal(text)
    match = re.search(
        r"(\d{1,2})(?:\.\d+)?\s*(?:st|nd|rd|th)?[ -]?"
        r"(?:(k(?:yu)?|级|級|급|кю)|(d(?:an)?|段|단|дан)|(p(?:ro)?))(?![a-z])",
        plain,
    )
    amateur = re.search(r"ama|业余|業餘|アマ|아마", plain)
    if match and match[2]:
        return 1 - int(match[1])
    if match:
        professional = match[4] or re.search(r"\bpro|^p ?\d|职业|職業|プロ|프로", plain)
        # A dan written in numerals, as 九段, is by custom a professional's.
        professional = professional or re.search(f"[{_NUMERALS}初]段", text)
        return int(match[1]) + (10 if professional and not amateur else 0)
    if match := re.fullmatch(r"p ?(\d)", plain):
        return 10 + int(match[1])
    titles = (
        r"\bpro|meijin|honinbo|kisei|\boza|tengen|judan|gosei|saikyo|shinjin|名人|本因坊|棋[聖圣]"
    )
    return 11 if re.search(titles, plain) and not amateur else None


def read_handicap(text: str) -> int:
    """A handicap of one is no stones: Black simply moves first."""
    plain = _normal(text)
    if re.fullmatch(r"|-|none|no|even|互先|分先|定先|先番?|让先|讓先|호선|정선", plain):
        return 0
    match = re.fullmatch(r"(?:让|讓|h)?(\d{1,2})(?:\.0+)?\s*(?:stones?|子|점)?", plain)
    if not match:
        raise RecordError("unreadable handicap", f"HA[{text[:40]}]")
    return 0 if int(match[1]) < 2 else int(match[1])
