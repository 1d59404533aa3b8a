"""Digits and words of other languages, put in the terms that the other rules know."""

import re
import unicodedata

_WIDE = re.compile("[\uff01-\uff5e]")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_MARKS = str.maketrans({"、": ", ", "٫": ".", "٬": ","})
# Only the words that change what a number says. Any other foreign word is read as its unit.
_WORDS = [
    (re.compile(pattern, re.IGNORECASE), f" {english} ")
    for english, pattern in {
        "not": r"不是|不|没有|ではな|じゃな|아니|아닙|ไม่|नहीं|\b(?:nicht|kein\w*|pas|não|не|ليس)\b",
        "or": r"或者?|または|또는|\b(?:oder|ou|или|أو)\b",
        "or more": r"以上|이상|多(?=[个元人]|$)",
        "or less": r"以下|이하|未満",
        "at least": r"至少|\b(?:mindestens|au moins|al menos|минимум)\b",
        "than": r"[大小多少]于|超过|\b(?:(?:mehr|weniger) als|plus de|más de|больше|меньше)\b",
        "minus": r"负(?=\d)|マイナス|\b(?:минус|menos|moins)(?= \d)",
        "power": r"[平立]方(?![米厘千公分毫英])|次方|根号|分之|の\d乗|\b(?:корень|raíz)\b",
        "half": r"半(?![径圆])",
        "hundred": r"(?<=\d) ?百(?![万分])",
        "thousand": r"(?<=\d) ?(?:千(?![克米万瓦])|천|(?:тыс\w*|Tausend|mille|mil)\b)",
        "million": r"(?<=\d) ?(?:百万|(?:млн|миллион\w*|Millionen|millones|milhões)\b)",
        "billion": r"(?<=\d) ?(?:млрд|миллиард\w*|Milliarden?|milliards?)\b",
        "is": r"是|等于|(?<=\w)は",
    }.items()
]
_MYRIADS = {
    "万": 10**4,
    "萬": 10**4,
    "만": 10**4,
    "千万": 10**7,
    "亿": 10**8,
    "億": 10**8,
    "억": 10**8,
}
_MYRIAD = re.compile(rf"(?<=\d) ?({'|'.join(_MYRIADS)})")
_YES = re.compile(r"(?i)^(?:ja|oui|s[íì]|sim|да|是的?|对|はい|네|예|نعم|हाँ)(?=$|[,.!])")
_NO = re.compile(r"(?i)^(?:nein|non|não|нет|否|不是|不对|いいえ|아니요|لا|नहीं)(?=$|[,.!])")
# Accented Latin, then the scripts from Cyrillic on, then Chinese, Japanese and Korean.
_LETTER = "À-ÖØ-öø-ɏ\u0400-\u1eff\u3040-\ud7af"
_FOREIGN = re.compile(rf"(?:[A-Za-z]*[À-ÖØ-öø-ɏ\u1e00-\u1eff][A-Za-z]*|[{_LETTER}])+")
_DECIMAL_COMMA = re.compile(
    r"(?<![\d,.(\[{=])(\d+|\d{1,3}(?:\.\d{3})+)(?:,|\{,\})(\d\d?|\d{4,})(?![\d,])"
)
_DOTTED_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:\.\d{3}){2,}(?![\d.])")


def with_plain_characters(text: str) -> str:
    """The text with ASCII for the digits of any script, and for full-width letters."""
    if text.isascii():
        return text
    text = _WIDE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _OTHER_DIGIT.sub(lambda found: str(unicodedata.decimal(found[0])), text)
    return text.translate(_MARKS)


def in_english(answer: str, gold: str) -> str:
    """The answer as English would put it. Against a gold in another language it stays as it is."""
    if _FOREIGN.search(gold):
        return answer
    if re.match(r"(?i)(?:yes|no|true|false)\b", gold):
        return _NO.sub("no", _YES.sub("yes", answer))
    if re.fullmatch(r"-?[\d.]+", gold):
        answer = _DOTTED_THOUSANDS.sub(lambda found: found[0].replace(".", ""), answer)
        answer = _DECIMAL_COMMA.sub(lambda found: f"{found[1].replace('.', '')}.{found[2]}", answer)
    english = answer
    for pattern, word in _WORDS:
        english = pattern.sub(word, english)
    english = _MYRIAD.sub(lambda found: f"*{_MYRIADS[found[1]]} ", english)
    english = _FOREIGN.sub(" units ", english)
    return answer if english == answer else " ".join(english.split())
