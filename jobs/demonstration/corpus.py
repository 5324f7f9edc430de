"""A generated Chinese-English corpus, from a model-written grammar, with simulated n-best lists.

In "old teacher 's car" the adjective may describe the owner or the thing, and English has a
different word for each. A coin picks the attachment, so the words and their order are the same
either way: only the tree tells which translation is right. Real text is not like this, and there
the tree adds under 1 BLEU.
"""

import random
from collections.abc import Iterable, Iterator
from itertools import product
from operator import itemgetter
from typing import NamedTuple

_PEOPLE = {
    "老师": "teacher",
    "医生": "doctor",
    "农民": "farmer",
    "邻居": "neighbour",
    "画家": "painter",
    "司机": "driver",
    "厨师": "cook",
    "律师": "lawyer",
}
_THINGS = {
    "汽车": "car",
    "房子": "house",
    "桌子": "table",
    "椅子": "chair",
    "小船": "boat",
    "书架": "bookcase",
    "钢琴": "piano",
    "柜子": "cupboard",
}
_VERBS = {"买": "bought", "卖": "sold", "修": "repaired", "看见": "saw", "搬": "moved"}
_ADJECTIVES = {  # said of a person, and of a thing
    "老": ("elderly", "antique"),
    "小": ("young", "small"),
    "好": ("kind", "fine"),
    "矮": ("short", "low"),
    "漂亮": ("handsome", "elegant"),
}

_VERB_ID = 2  # every sentence starts with its subject and its verb
_CONJUNCTION_CHANCE = 0.5  # that the object is two phrases joined by "and"
_OWNER_CHANCE = 0.5  # that an adjective describes the owner: the fair coin
_WRONG_VERB_COST = 1  # above any random cost, so that the decoder prefers the right verb


class _SourceWord(NamedTuple):
    """A word of a generated sentence, with its place in the tree and its translations."""

    form: str
    tag: str
    head: int  # its head's id. Ids count the words from 1, as in CoNLL, and 0 is the root
    relation: str
    translations: tuple[str, ...]  # the phrases that a decoder might write; the first is right


class GeneratedPair(NamedTuple):
    """A sentence pair's record in each file of the corpus. A field's name is the file's suffix."""

    zh: str
    conllu: str
    en: str
    align: str
    nbest: str


def generate(pairs: int, seed: int) -> Iterator[GeneratedPair]:
    """Yield so many random sentence pairs. The same seed gives the same pairs."""
    rng = random.Random(seed)
    for sentence_id in range(pairs):
        words = _random_sentence(rng)
        source = " ".join(word.form for word in words)
        target, links = _join_phrases([word.translations[0] for word in words])
        yield GeneratedPair(
            zh=f"{source}\n",
            conllu=_as_conllu(words),
            en=f"{target}\n",
            align=f"{links}\n",
            nbest=_simulate_nbest(sentence_id, words, rng),
        )


def _random_sentence(rng: random.Random) -> list[_SourceWord]:
    """A sentence such as "the doctor sold the old teacher 's car", at times with two objects."""
    subject = rng.choice(list(_PEOPLE))
    verb, wrong_verb = rng.sample(list(_VERBS), 2)
    words = [
        _SourceWord(subject, "NOUN", _VERB_ID, "nsubj", (f"the {_PEOPLE[subject]}",)),
        _SourceWord(verb, "VERB", 0, "root", (_VERBS[verb], _VERBS[wrong_verb])),
        _SourceWord("了", "AUX", _VERB_ID, "aux", ("",)),
    ]
    words += _random_possessive(rng, first_id=len(words) + 1, head=_VERB_ID, relation="obj")
    if rng.random() < _CONJUNCTION_CHANCE:
        first_object_id = len(words)
        conjunction_id = first_object_id + 1
        second_object = _random_possessive(
            rng, first_id=conjunction_id + 1, head=first_object_id, relation="conj"
        )
        second_object_id = conjunction_id + len(second_object)
        words.append(_SourceWord("和", "CCONJ", second_object_id, "cc", ("and",)))
        words += second_object
    words.append(_SourceWord("。", "PUNCT", _VERB_ID, "punct", (".",)))
    return words


def _random_possessive(
    rng: random.Random, first_id: int, head: int, relation: str
) -> list[_SourceWord]:
    """The four words of a phrase such as "old teacher 's car", whose ids start at `first_id`.

    The last word, the thing owned, depends on `head` by `relation`.
    """
    adjective = rng.choice(list(_ADJECTIVES))
    owner = rng.choice(list(_PEOPLE))
    thing = rng.choice(list(_THINGS))
    owner_id = first_id + 1
    thing_id = first_id + 3
    person_sense, thing_sense = _ADJECTIVES[adjective]
    if rng.random() < _OWNER_CHANCE:
        described_id = owner_id
        senses = (f"the {person_sense}", f"the {thing_sense}")
    else:
        described_id = thing_id
        senses = (f"the {thing_sense}", f"the {person_sense}")
    return [
        _SourceWord(adjective, "ADJ", described_id, "amod", senses),
        _SourceWord(owner, "NOUN", thing_id, "nmod", (_PEOPLE[owner],)),
        _SourceWord("的", "PART", owner_id, "case", ("'s",)),
        _SourceWord(thing, "NOUN", head, relation, (_THINGS[thing],)),
    ]


def _as_conllu(words: list[_SourceWord]) -> str:
    """A sentence's tree in CoNLL-U, with the empty line that ends it."""
    rows = [
        f"{word_id}\t{word.form}\t_\t{word.tag}\t_\t_\t{word.head}\t{word.relation}\t_\t_\n"
        for word_id, word in enumerate(words, 1)
    ]
    return "".join(rows) + "\n"


def _join_phrases(phrases: Iterable[str]) -> tuple[str, str]:
    """The target text and its Pharaoh links, given a target phrase for each source word."""
    tokens: list[str] = []
    links = []
    for source_position, phrase in enumerate(phrases):
        for token in phrase.split():
            links.append(f"{source_position}-{len(tokens)}")
            tokens.append(token)
    return " ".join(tokens), " ".join(links)


def _simulate_nbest(sentence_id: int, words: list[_SourceWord], rng: random.Random) -> str:
    """The n-best list of a decoder that knows the verbs and has to guess at the adjectives.

    It holds every choice of the words' translations, ranked by a random cost for each phrase.
    """
    phrase_costs = {}
    for word in words:
        for phrase in word.translations:
            phrase_costs[phrase] = rng.random()
    _, wrong_verb = words[_VERB_ID - 1].translations
    phrase_costs[wrong_verb] += _WRONG_VERB_COST

    hypotheses = []
    for phrases in product(*(word.translations for word in words)):
        cost = sum(phrase_costs[phrase] for phrase in phrases)
        hypotheses.append((cost, phrases))
    lines = []
    for cost, phrases in sorted(hypotheses, key=itemgetter(0)):
        text, links = _join_phrases(phrases)
        score = f"{-cost:.4f}"
        lines.append(f"{sentence_id} ||| {text} ||| TM0= {score} ||| {score} ||| {links}\n")
    return "".join(lines)
