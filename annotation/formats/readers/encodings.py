"""Works out a file's encoding, and refuses to guess where the text could come out garbled."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial

from annotation.errors import BadInput
from annotation.formats import limits
from annotation.formats.readers.files import DataFile
from annotation.formats.readers.tables import Request

WINDOW = 2**18
MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
NAMES = {"cp1252": "Windows-1252", "gb18030": "GBK"}
WESTERN_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áàâãçéêíóôõú", "àèéìòù", "åäöæøé", "áðéíóúýþæö")
OTHER_ALPHABETS = {
    "cp1250": ("áčďéěíňóřšťúůýž", "ąćęłńóśźż", "áéíóöőúüű", "ăâîşţ", "čćđšž", "áäčďéíĺľňóôŕšťúýž"),
    "cp1254": ("çğıöşüâî\u0307",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
}
# What other encodings look like when read as Windows-1252: long runs of accents, or capitals and signs inside words.
NOT_WESTERN = re.compile(
    r"[^\0-\x7f\xa0«»‘’“”–—…•]{4}|[a-z][À-ÖØ-ÞŠŽŒŸ]|[A-Za-z][¡-¬¯-³µ¶¸-¿ƒ†‡ˆ‰‹›˜‚„][a-z]|[ƒˆ˜¤¦¨¬¯¸]|(?<!\w)[ŠŽ](?!\w)"
)
SUGGESTED = ["cp1252", "gb18030", "big5", "cp932", "cp949", "cp1250", "cp1251", "cp1254", "cp1256", "mac_roman"]

# Bytes that do not decode become a lone surrogate, so that their row is refused and reading goes on.
UNDECODED = "\udcff"
codecs.register_error("goldsmith.mark", lambda error: (UNDECODED, getattr(error, "end", 0)))


def open_text(file: DataFile, request: Request) -> io.TextIOWrapper:
    if "encoding" not in file.learned:
        file.learned["encoding"] = _choose(file, request.options.encoding)
    encoding = file.learned["encoding"]
    if not encoding.startswith("utf-8"):
        request.note(f"{file.name} was read as {NAMES.get(encoding, encoding.upper())} text.")
    return io.TextIOWrapper(file.open(), encoding, errors="goldsmith.mark", newline="")


def read_lines(file: DataFile, request: Request) -> Iterator[str]:
    """Each line with its ending. One that is over the row limit comes cut just past it, for the caller to refuse."""
    return iter(partial(open_text(file, request).readline, limits.ROW_CHARACTERS + 1), "")


def _choose(file: DataFile, given: str | None) -> str:
    start = file.start(4096)
    marked = next((encoding for mark, encoding in MARKS if start.startswith(mark)), None)
    if not given:
        return marked or _unmarked_utf16(start) or _detect(file)
    try:
        "a".encode(given).decode(given, "goldsmith.mark")
        name = codecs.lookup(given).name
    except (LookupError, ValueError):
        raise BadInput(f'"{given}" is not an encoding. Try utf-8, utf-16, gbk or windows-1252.') from None
    if name in ("utf-16", "utf-32") and not marked:
        return _unmarked_utf16(start) or f"{name}-le"
    return marked or name


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(len(start) / 40, 2) and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _detect(file: DataFile) -> str:
    evidence = _lines_beyond_ascii(file)
    as_utf8 = evidence.decode("utf-8", "goldsmith.mark")
    faults = as_utf8.count(UNDECODED)
    if len(re.findall(r"[^\0-\x7f]", as_utf8)) - faults >= 2 * faults:
        return "utf-8"
    fitting = [name for name, fits in (("cp1252", _is_western), ("gb18030", _is_chinese)) if fits(evidence)]
    if len(fitting) == 1:
        return fitting[0]
    raise _doubt(file.name, evidence, fitting)


def _lines_beyond_ascii(file: DataFile) -> bytes:
    """Only these lines tell encodings apart, and the first of them may be anywhere in the file."""
    found = bytearray()
    with file.open() as stream:
        while len(found) < WINDOW and (chunk := stream.read(WINDOW) + stream.readline(limits.ROW_CHARACTERS)):
            if not chunk.isascii():
                found += b"\n".join(line for line in chunk.splitlines() if not line.isascii()) + b"\n"
            elif len(chunk) >= limits.ROW_CHARACTERS and b"\r" not in chunk and not re.search(rb'[}\]],\s*[{"]', chunk):
                break  # This row is about to be refused for its length.
    return bytes(found)


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return ""


def _is_western(data: bytes) -> bool:
    text = _decoded(data, "cp1252")
    runs = len(re.findall(r"[^\0-\x7f]+", text))
    if not text or len(NOT_WESTERN.findall(text)) > runs / 20:
        return False
    if re.search(r"(?<![A-Za-z])[À-ÿ]{2,}(?![A-Za-z])", text) and not re.search(r"[A-Za-z][^\0-\x7f]", text):
        return False
    return _fits(text, WESTERN_ALPHABETS) or not any(
        (other := _decoded(data, encoding)) and other != text and _fits(other, alphabets)
        for encoding, alphabets in OTHER_ALPHABETS.items()
    )


def _fits(text: str, alphabets: tuple[str, ...]) -> bool:
    letters = {letter for letter in set(text.lower()) if letter.isalpha() and not letter.isascii()}
    return any(letters <= set(alphabet) for alphabet in alphabets)


def _is_chinese(data: bytes) -> bool:
    """Nearly all of everyday Chinese is in the first level of GB 2312, where other encodings seldom land."""
    codes = [letter.encode("gb18030") for letter in _decoded(data, "gb18030") if not letter.isascii()]
    common = [code for code in codes if (0xB0 <= code[0] <= 0xD7 or code[0] in (0xA1, 0xA3)) and code[1] >= 0xA1]
    # Korean lands there too, but only in the first half.
    may_be_korean = len(common) >= 6 and all(code[0] <= 0xC8 for code in common)
    return bool(codes) and len(common) >= 0.8 * len(codes) and not may_be_korean


def _doubt(name: str, evidence: bytes, fitting: list[str]) -> BadInput:
    from charset_normalizer import from_bytes

    ranked = [match.encoding for match in from_bytes(evidence[:WINDOW], cp_isolation=SUGGESTED)]
    line = evidence.splitlines()[0]
    readings = []
    for encoding in dict.fromkeys([*fitting, *ranked, "cp1252"]):
        text = line.decode(encoding, "replace")
        start = max(0, next((at for at, letter in enumerate(text) if not letter.isascii()), 0) - 10)
        readings.append(f'{encoding} gives "{"".join(filter(str.isprintable, text[start : start + 30]))}"')
    return BadInput(
        f"{name} is not UTF-8, and its encoding is in doubt: {'; '.join(readings[:4])}. "
        "Set the option encoding to the right one, or save the file as UTF-8."
    )
