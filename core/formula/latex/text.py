"""Users' text as LaTeX that prints it and does nothing else."""

import re
import unicodedata
from itertools import groupby

from pylatexenc.latexencode import get_builtin_conversion_rules, get_builtin_uni2latex_dict

from formulafit.core.wording.tabular import Symbol

_KNOWN = {chr(code): command for code, command in get_builtin_uni2latex_dict().items()}
# The library also lists commands that need a package, or that no package has. These need none.
_PLAIN = "ßæÆœŒøØłŁı–—‘’“”€£¥§‰©®†¿¡‐′″−±⋅≤≥≠≈∞∆→•"
# These exist in the T1 font encoding alone, and a fragment cannot know its document's.
_IN_T1 = "đĐðÐþÞ«»„"
_ALPHABET = [sign for sign in _KNOWN if sign in "ϵϑϕ" or "Α" <= sign <= "Ω" or "α" <= sign <= "ω"]
GREEK = {sign: found[1] for sign in _ALPHABET if (found := re.fullmatch(r"\\ensuremath\{(.*)\}", _KNOWN[sign]))}
# Its second list has the accents themselves, but for the dot and the comma below.
_ACCENTS = {
    chr(code): command
    for code, command in get_builtin_conversion_rules("unicode-xml")[0].rule.items()
    if unicodedata.combining(chr(code)) and len(command) == 2
} | {"\u0323": r"\d", "\u0326": r"\c"}
# In text these would come from a font that is a bitmap in many installations.
_AS_MATH = {"°": r"^\circ", "×": r"\times", "·": r"\cdot", "÷": r"\div", "√": r"\surd", "∑": r"\Sigma"}
_AS_MATH |= dict.fromkeys("∅⌀", r"\emptyset")
_T1 = r"{{\fontencoding{{T1}}\selectfont{}}}".format

_RESERVED = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    # At the start of a table's row, these would be read as arguments of `\\`.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_SIGNS = (
    {sign: _KNOWN[sign] + "{}" * bool(re.fullmatch(r"\\\w+", _KNOWN[sign])) for sign in (*_PLAIN, *_ALPHABET)}
    | {sign: _T1(_KNOWN[sign]) for sign in _IN_T1}
    | {sign: rf"\ensuremath{{{command}}}" for sign, command in _AS_MATH.items()}
    | {"⁄": "/"}
    | _RESERVED
)

# The AMS Cyrillic font comes with every TeX and needs no package; these are its slots. It is loaded, within
# a group, under a font name that LaTeX already has, because a new name would break in a caption.
_CYRILLIC = {
    letter: slot
    for first, letters in (
        (0, "ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁ..ЅЯюжйё..ѕя"),
        (65, "АБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ...ЬЪ.абцдефгхијклмнопчрстувщшыз...ьъ"),
    )
    for slot, letter in enumerate(letters, first)
    if letter != "."
}
CYRILLIC_FONT = r"\font\tenln=wncyr10 at 1em\tenln"
# That font joins these letters to the one before, as it would in a transliteration.
_JOINING = "хјсчц"

_IN_MATH = {sign: "\\" + sign for sign in "#$%&_{} "}
_IN_MATH |= {"\\": r"\backslash ", "~": r"\sim ", "^": r"\wedge ", '"': "''", "`": "'"}
_LONGEST_WORD = 14


def escape(text: str, *, unicode: bool = False, breakable: bool = False) -> str:
    """`text` for a LaTeX paragraph or table cell, on one line.

    The result is ASCII that pdflatex sets without any package; a character for which it has no font becomes
    its code point. With `unicode`, letters stay as they are, for pandoc and browsers. `breakable` lets a
    narrow column split very long words.
    """
    words = []
    for word in _words(text):
        step = len(word)
        if breakable and (len(word) > _LONGEST_WORD or not can_set(word)):
            step = _LONGEST_WORD // 2 if can_set(word) else 1
        pieces = [word[start : start + step] for start in range(0, len(word), step)]
        if 1 < step < len(word) and max(map(len, sides := re.split("(?<=/)", word))) <= _LONGEST_WORD:
            pieces = sides
        joint = r"\-" if word.isascii() and word.strip("(),.;:").isalpha() and not unicode else r"\allowbreak{}"
        words.append(joint.join(_kept(piece) if unicode else _ascii(piece) for piece in pieces))
    # TeX would join `--` into a dash and `,,` into a quotation mark.
    return re.sub(r"([-,])(?=\1)", r"\1{}", " ".join(words))


def math_text(text: str, *, unicode: bool = False) -> str:
    """`text`, upright, inside an equation."""
    if not unicode:
        return rf"\text{{{escape(text)}}}"
    # MathJax and the MathML converters read no commands inside \text.
    text = " ".join(_words(text))
    if not set(text) & (_IN_MATH.keys() - {" "}):
        return rf"\text{{{text}}}"
    return rf"\mathrm{{{''.join(_IN_MATH.get(sign, sign) for sign in text)}}}"


def math_symbol(symbol: Symbol, *, unicode: bool = False) -> str:
    """In a word such as `fly_ash`, an underscore stands for a space."""
    stem, index, primed = symbol
    stem = re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", stem)
    letter = GREEK.get(stem) or (stem if re.fullmatch("[A-Za-z]", stem) else upright(stem, unicode=unicode))
    below = index if re.fullmatch("[0-9]*", index) else upright(index, unicode=unicode)
    return letter + f"_{{{below}}}" * bool(index) + r"^{\prime}" * primed


def upright(word: str, *, unicode: bool = False) -> str:
    """Several letters are one name, not a product, so they are not set in italics."""
    if re.fullmatch(r"[\w,]+", word, re.ASCII):
        return r"\mathrm{" + word.replace("_", r"\_") + "}"
    return math_text(word, unicode=unicode)


def can_set(text: str) -> bool:
    """Whether pdflatex has a glyph for every character."""
    return "{[}U+" not in _ascii("".join(_words(text)).replace("[", ""))


def _words(text: str) -> list[str]:
    visible = (c for c in unicodedata.normalize("NFC", text) if c.isprintable() or c.isspace())
    return "".join(visible).split()


def _kept(word: str) -> str:
    return "".join(_RESERVED.get(sign, sign) for sign in word)


def _style(sign: str) -> str:
    tag = unicodedata.decomposition(sign).partition(" ")[0]
    return "cyrillic" if sign in _CYRILLIC else tag[1:-1] if tag in ("<super>", "<sub>") else ""


def _ascii(word: str) -> str:
    found = ""
    for style, run in groupby(word, _style):
        if style == "cyrillic":
            slots = (r"\kern0pt" * (c.lower() in _JOINING) + rf"\char{_CYRILLIC[c]}" for c in run)
            found += f"{{{CYRILLIC_FONT}{''.join(slots)}}}"
        elif style:
            found += rf"\text{style}script{{{_ascii(unicodedata.normalize('NFKC', ''.join(run)))}}}"
        else:
            found += "".join(map(_character, run))
    return found


def _character(sign: str) -> str:
    if sign in _SIGNS or sign.isascii():
        return _SIGNS.get(sign, sign)
    if (simpler := unicodedata.normalize("NFKC", sign)) != sign:
        return _ascii(simpler)
    base, *marks = list(unicodedata.normalize("NFD", sign))
    if marks and all(mark in _ACCENTS for mark in marks) and can_set(base):
        letter = _ascii(base)
        # TeX cannot put an accent on a letter from another font.
        if not base.isascii():
            return letter
        for mark in marks:
            letter = f"{_ACCENTS[mark]}{{{letter}}}"
        return _T1(letter) if "\u0328" in marks else letter
    return f"{{[}}U+{ord(sign):04X}{{]}}"
