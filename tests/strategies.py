"""Random sentence pairs for property tests."""

from hypothesis import strategies as st


@st.composite
def pairs(draw, longest=24):
    """Source words, heads, target words and links. Trees are often bushy, or have several roots."""
    size, length = draw(st.integers(1, longest)), draw(st.integers(1, longest))
    order, bushy = draw(st.permutations(range(size))), draw(st.booleans())
    heads = [0] * size
    for rank, word in enumerate(order):
        above = draw(st.integers(-1, min(rank - 1, 1) if bushy else rank - 1))
        heads[word] = order[above] + 1 if above >= 0 else 0
    link = st.tuples(st.integers(0, size - 1), st.integers(0, length - 1))
    links = draw(st.lists(link, max_size=longest))
    return [f"s{at}" for at in range(size)], heads, [f"t{at}" for at in range(length)], links


def repetitive_pairs(rng, count, words="abcd"):
    """Short pairs over so few words that phrases recur, with other links and neighbours."""
    for _ in range(count):
        source, target = (rng.choices(side, k=rng.randint(1, 6)) for side in (words, "wxyz"))
        links = {(rng.randrange(len(source)), rng.randrange(len(target))) for _ in source}
        yield source, target, sorted(links)
