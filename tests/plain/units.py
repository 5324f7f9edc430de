"""Units, read straight from their definition in docs/how-it-works/models.md."""

from itertools import groupby


def source_positions(length, links, phrases=None):
    """Each target word's one source position, or None."""
    phrases = phrases or [0] * length
    linked = {}
    for source, target in sorted(set(links)):
        linked.setdefault(target, []).append(source)
    middle = {target: found[(len(found) - 1) // 2] for target, found in linked.items()}

    def borrow(at):
        lenders = [other for other in middle if phrases[other] == phrases[at]]
        return middle[min(lenders, key=lambda o: (abs(o - at), -o))] if lenders else None

    return [middle[at] if at in middle else borrow(at) for at in range(length)]


def context(heads, at):
    """The positions of a word's parent, siblings and children, cut to fit ten slots."""
    parent = [heads[at] - 1] if heads[at] else []
    siblings = [o for o, head in enumerate(heads) if head and head == heads[at] and o != at]
    children = [other for other, head in enumerate(heads) if head == at + 1]
    while 2 + max(1, len(siblings)) + max(1, len(children)) > 10:
        cuttable = [o for group in (siblings, children) if len(group) > 1 for o in group]
        farthest = max(cuttable, key=lambda other: (abs(other - at), other))
        (siblings if farthest in siblings else children).remove(farthest)
    return parent, siblings, children


def units(source, heads, target, links, phrases=None):
    found = []
    positions = source_positions(len(target), links, phrases)
    for at, run in groupby(zip(positions, target, strict=True), key=lambda item: item[0]):
        if at is None:
            continue
        words = [word for _, word in run]
        parent, siblings, children = ([source[o] for o in group] for group in context(heads, at))
        around = {
            "parent": parent,
            "siblings": siblings,
            "source": [source[at]],
            "children": children,
        }
        found += [{"target": words[k : k + 10], **around} for k in range(0, len(words), 10)]
    return found


def slots(unit, source_id, target_id):
    """Both sides' ten ids. 0 is padding and 2 is ε."""
    parts = (unit[name] for name in ("parent", "siblings", "source", "children"))
    source = [word for part in parts for word in [source_id(w) for w in part] or [2]]
    target = [target_id(word) for word in unit["target"]]
    return [0] * (10 - len(source)) + source, [0] * (10 - len(target)) + target
