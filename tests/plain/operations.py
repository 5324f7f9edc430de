"""The operation sequence of a whole pair, with a table of open gaps (Durrani et al. 2011)."""


def cepts(links):
    """The links' connected components as sorted source and target positions, in target order."""
    groups = []
    for i, j in links:
        touched = [group for group in groups if i in group[0] or j in group[1]]
        merged = {i}.union(*(g[0] for g in touched)), {j}.union(*(g[1] for g in touched))
        groups = [group for group in groups if group not in touched] + [merged]
    return sorted(((sorted(s), sorted(t)) for s, t in groups), key=lambda cept: cept[1])


class Walk:
    def __init__(self, source, linked):
        self.source, self.linked = source, linked
        self.operations, self.covered, self.gaps = [], set(), set()
        self.cursor = self.end = 0
        self.width = self.gap_count = self.open_gaps = self.unlinked = 0

    def open_gap(self):
        self.operations.append("_INS_GAP_")
        self.gaps.add(self.cursor)

    def move(self, to):
        """Returns whether it opened a gap."""
        before = self.operations.count("_INS_GAP_")
        if self.cursor < to:
            if self.cursor not in self.covered:
                self.open_gap()
            if self.cursor == self.end:
                self.cursor = to
            else:
                self.operations.append("_JMP_FWD_")
                self.cursor = self.end
        if to < self.cursor:
            if self.cursor < self.end and self.cursor not in self.covered:
                self.open_gap()
            self.cursor = max(gap for gap in self.gaps if gap <= to)
            self.operations.append(f"_JMP_BCK_{sum(gap >= self.cursor for gap in self.gaps)}")
            self.gaps.remove(self.cursor)
        if self.cursor < to:
            self.open_gap()
        return self.operations.count("_INS_GAP_") > before

    def generate(self, at, operation):
        self.gap_count += self.move(at)
        self.operations.append(operation)
        if operation != "_CONT_CEPT_":
            self.width += at - min(set(range(at + 1)) - self.covered)
        self.covered.add(at)
        self.cursor, self.end = at + 1, max(self.end, at + 1)
        self.open_gaps += len(self.gaps)
        self.insert(at + 1)

    def insert(self, at):
        if at < len(self.source) and at not in self.linked and at not in self.covered:
            self.unlinked += 1
            self.generate(at, f"_INS_{self.source[at]}")


def operations(source, target, links):
    """The operations, and the gap width, gap count, open gaps and unlinked source words."""
    generate_operations, opening = (
        Walk(source, {i for i, _ in links}),
        {t[0]: (s, t) for s, t in cepts(links)},
    )
    generate_operations.insert(0)
    for position, word in enumerate(target):
        if position in opening:
            sources, targets = opening[position]
            words = "^_^".join(target[j] for j in targets), "^_^".join(source[i] for i in sources)
            generate_operations.generate(sources[0], "_TRANS_{}_TO_{}".format(*words))
            for at in sources[1:]:
                generate_operations.generate(at, "_CONT_CEPT_")
        elif all(j != position for _, j in links):
            generate_operations.operations.append(f"_DEL_{word}")
    return generate_operations.operations, [
        generate_operations.width,
        generate_operations.gap_count,
        generate_operations.open_gaps,
        generate_operations.unlinked,
    ]
