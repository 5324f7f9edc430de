"""What a model writes around its translation: its own markers, and remarks to its user.

Nothing counts as either if the source has the like, since it may then be a translation.
"""

import re

# The tokens by which models mark a turn, a language or an unknown piece.
MARKER_PATTERN = re.compile(
    r"<[|｜][^<>\s]{1,40}[|｜]>"
    r"|</?(?:s|pad|unk|bos|eos|think|start_of_turn|end_of_turn|extra_id_\d+)>"
    r"|\[/?INST\]|<</?SYS>>"
    r"|\b__[a-z]{2,3}__\b|>>[a-z]{2,3}(?:_\w{2,4})?<<|\b[a-z]{2}_XX\b"
    r"|\b[a-z]{3}_(?:Latn|Cyrl|Arab|Deva|Han[stg]|Jpan)\b"
)

# The stems of "translate" and "translation" in the languages that models most often write.
_TRANSLATION = (
    r"translat|tradu[cizçt]|übersetz|vertal|översätt|oversæt|overset|tłumacz|p[řr]eklad|çevir"
    r"|перев[оеё]д|переклад|ترجم|翻译|翻譯|翻訳|译文|譯文|번역|अनुवाद"
)
_MENTION = re.compile(_TRANSLATION, re.IGNORECASE)
_LEAD_IN = re.compile(
    rf"[^:：\n]{{0,80}}?(?:{_TRANSLATION})[^:：\n]{{0,80}}[:：][*_]*\s*", re.IGNORECASE
)
_LEAD_IN_LINE = re.compile(r"[^:：\n]{1,160}[:：][*_]*\n\s*")
_AFTERWORD = re.compile(
    r"(?:\n|(?<=[.!?。！？\"”»])) ?[(\[*_]*"
    r"(?:(?:Note|Explanation)\**:|I hope th(?:is|at) helps|Let me know if you)"
)
_REFUSAL = re.compile(r"\b(?:I cannot|I can['’]t|I(?: a|['’])m unable to) .{0,30}translat")
_FENCED = re.compile(r"```\w*\n(.*?)\n?```", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$|[\"”»)])|[。！？।؟]+")


def has_marker(source: str, text: str) -> bool:
    """Whether a translation has a model's marker that its source lacks."""
    return any(marker not in source for marker in MARKER_PATTERN.findall(text))


def has_chatter(source: str, text: str) -> bool:
    """Whether a translation comes with a remark, or is a refusal to give one."""
    is_refusal = _REFUSAL.search(text) and not _MENTION.search(source)
    return bool(is_refusal) or _without_remarks(source, text) != text.strip()


def without_chatter(source: str, text: str) -> str:
    """A translation without a model's markers, and without the remarks around it."""
    text = MARKER_PATTERN.sub(lambda marker: marker[0] if marker[0] in source else "", text)
    return _without_remarks(source, text)


def sentence_count(text: str) -> int:
    """Roughly how many sentences a text has, in any language."""
    return max(len(_SENTENCE_END.findall(text)), 1)


def _without_remarks(source: str, text: str) -> str:
    """A translation without a lead-in, an afterword or a code fence."""
    text = text.strip()
    if (fenced := _FENCED.search(text)) and "```" not in source:
        text = fenced[1]
    lead_in = None if "\n" in source else _LEAD_IN_LINE.match(text)
    if not lead_in and not _MENTION.search(source):
        lead_in = _LEAD_IN.match(text)
    if lead_in and _colons(text) > _colons(source):
        text = text[lead_in.end() :]
    if afterword := _AFTERWORD.search(text):
        translation = text[: afterword.start()]
        is_whole = sentence_count(translation) >= sentence_count(source)
        if is_whole and _colons(translation) >= _colons(source):
            text = translation
    return text.strip()


def _colons(text: str) -> int:
    """How many colons a text has."""
    return text.count(":") + text.count("：")
