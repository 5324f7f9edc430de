"""`best` as the manual describes it: one sentence and one step at a time, from its weights."""

import zlib
from typing import NamedTuple

import numpy as np

COPY, UNKNOWN, END, START, FIRST_WORD = range(5)
HEADS, TREE_KINSHIPS, LONGEST_JUMP, KEY_WIDTH = 4, 14, 8, 16


class Sentence(NamedTuple):
    """A source. Without `heads` it has no tags or relations either."""

    words: list
    heads: list | None = None
    tags: list | None = None
    relations: list | None = None


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(scores):
    scores = np.array(scores) - max(scores)
    return scores - np.log(np.exp(scores).sum())


def kinship(parents, i, j, near_words):
    """What word j is to word i. A root's parent is None."""

    def parent(word):
        return None if word is None else parents[word]

    tests = [
        i == j,
        parent(i) == j,
        parent(j) == i,
        parent(i) == parent(j),
        parent(parent(i)) == j,
        parent(parent(j)) == i,
    ]
    kind = tests.index(True) + 1 if any(tests) else 0
    distance = abs(i - j) if abs(i - j) <= near_words else 0
    return TREE_KINSHIPS * distance + 2 * kind + (j < i)


class PlainBest:
    """`vocabularies` has the list of words for each of source, target, tags and relations."""

    def __init__(self, weights, vocabularies, near_words=0):
        self.near_words, self.kinships = near_words, TREE_KINSHIPS * (1 + near_words)
        self.weights = {name: np.asarray(array, np.float64) for name, array in weights.items()}
        self.vocabularies = vocabularies

    def id(self, vocabulary, word):
        words = self.vocabularies[vocabulary]
        return FIRST_WORD + words.index(word) if word in words else UNKNOWN

    def linear(self, name, x):
        return self.weights[f"{name}.weight"] @ x + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        standard = (x - x.mean()) / np.sqrt(x.var() + 1e-5)
        return standard * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def lstm(self, name, inputs):
        """The output after each input."""
        w_i, w_h, b_i, b_h = (
            self.weights[f"{name}.{part}_l0"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        h, c, outputs = np.zeros(w_h.shape[1]), np.zeros(w_h.shape[1]), []
        for x in inputs:
            i, f, g, o = np.split(w_i @ x + b_i + w_h @ h + b_h, 4)
            c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * np.tanh(c)
            outputs.append(h)
        return outputs

    def embed(self, sentence):
        """A vector for each word, and one for the end, whose every feature is END."""
        table = self.weights["encoder.embedding.weight"]
        first_tag = FIRST_WORD + len(self.vocabularies["source"])
        first_relation = first_tag + FIRST_WORD + len(self.vocabularies["tags"])
        first_affix = first_relation + FIRST_WORD + len(self.vocabularies["relations"])
        vectors = []
        for i, word in enumerate(sentence.words):
            rows = [self.id("source", word)]
            if sentence.heads is not None:
                rows.append(first_tag + self.id("tags", sentence.tags[i]))
                rows.append(first_relation + self.id("relations", sentence.relations[i]))
            for affix in (word[:1], word[-1:], word[:2], word[-2:]):
                rows.append(first_affix + zlib.crc32(affix.encode()) % (len(table) - first_affix))
            vectors.append(sum(table[row] for row in rows))
        return [*vectors, table[END] * (5 if sentence.heads is None else 7)]

    def attend(self, layer, states, parents):
        inputs = [self.norm(f"{layer}.attention_input.0", x) for x in states]
        parts = [np.split(self.linear(f"{layer}.attention_input.1", x), HEADS) for x in inputs]
        size = (len(parts[0][0]) - self.kinships) // 3
        outputs = []
        for i, x in enumerate(states):
            gathered = []
            for head in range(HEADS):
                query, bias = parts[i][head][:size], parts[i][head][3 * size :]
                keys = [part[head][size : 2 * size] for part in parts]
                values = [part[head][2 * size : 3 * size] for part in parts]
                scores = [
                    query @ key / np.sqrt(size) + bias[kinship(parents, i, j, self.near_words)]
                    for j, key in enumerate(keys)
                ]
                gathered.extend(np.exp(log_softmax(scores)) @ np.array(values))
            x = x + self.linear(f"{layer}.attention_output.0", np.array(gathered))
            inner = self.linear(f"{layer}.feed_forward.1", self.norm(f"{layer}.feed_forward.0", x))
            outputs.append(x + self.linear(f"{layer}.feed_forward.3", np.maximum(inner, 0)))
        return outputs

    def encode(self, sentence, parents):
        inputs = [self.norm("encoder.input_norm", x) for x in self.embed(sentence)]
        forward = self.lstm("encoder.forward_lstm", inputs)
        backward = self.lstm("encoder.backward_lstm", inputs[::-1])[::-1]
        states = [x + 2 * np.append(forward[i], backward[i]) for i, x in enumerate(inputs)]
        layer = 0
        while f"encoder.layers.{layer}.feed_forward.0.weight" in self.weights:
            states = self.attend(f"encoder.layers.{layer}", states, parents)
            layer += 1
        return [self.norm("encoder.output_norm", x) for x in states]

    def vote(self, states, parents, candidate, voter):
        """What an untranslated word adds to a position's score."""
        if "decoder.coverage.projection.weight" not in self.weights:
            return 0
        bounds = [*range(KEY_WIDTH, 4 * KEY_WIDTH + 1, KEY_WIDTH), -self.kinships]
        own, other = (
            np.split(self.linear("decoder.coverage.projection", states[word]), bounds)
            for word in (candidate, voter)
        )
        content = own[0] @ other[1] if voter < candidate else own[2] @ other[3]
        kin = kinship(parents, candidate, voter, self.near_words)
        return (content / np.sqrt(KEY_WIDTH) + own[4][kin] + other[5][kin]) / 4

    def steps(self, sentence, target, positions):
        """For each target word and then the end: its position's log probability, its output, and
        the raw scores of all outputs."""
        end = len(sentence.words)
        heads = range(end) if sentence.heads is None else sentence.heads
        parents = [head - 1 if head else None for head in [*heads, 0]]
        states = self.encode(sentence, parents)
        vectors, width = self.weights["output.vectors.weight"], len(states[0])

        read = [START, *(self.id("target", word) for word in target)]
        inputs = []
        for word, position in zip(read, [end, *positions], strict=True):
            x = 4 * vectors[word] + self.linear("decoder.source_projection", states[position])
            inputs.append(self.norm("decoder.input_norm", x))

        for t, h in enumerate(self.lstm("decoder.lstm", inputs)):
            origin, last = (positions[t - 1], positions[t - 1]) if t else (-1, end)
            pointer = self.linear("decoder.pointer_query", 2 * h)
            query, by_jump, by_kinship = np.split(pointer, [width, -self.kinships])
            jumps, scores = [], []
            for j, state in enumerate(states):
                distance = max(-LONGEST_JUMP, min(LONGEST_JUMP, j - origin))
                jumps.append(2 * (distance + LONGEST_JUMP) + (j in positions[:t]))
                content = query @ state / np.sqrt(width)
                uncovered = set(range(end + 1)) - set(positions[:t])
                content += sum(self.vote(states, parents, j, voter) for voter in uncovered)
                scores.append(
                    content
                    + by_jump[jumps[j]]
                    + by_kinship[kinship(parents, last, j, self.near_words)]
                )

            if t == len(target):
                position, output = end, END
            elif positions[t] < end and sentence.words[positions[t]] == target[t]:
                position, output = positions[t], COPY
            else:
                position, output = positions[t], self.id("target", target[t])
            hidden = self.linear("decoder.hidden", np.append(2 * h, states[position]))
            hidden = hidden + self.weights["decoder.jump_embedding.weight"][jumps[position]]
            word = self.linear("decoder.word_projection", np.maximum(hidden, 0))
            raw = vectors @ word + self.weights["output.biases.weight"][:, 0]
            yield log_softmax(scores)[position], output, raw

    def scores(self, *translation):
        """[words + 1, 2]: what each step adds to BestOrder and to BestWords."""
        return np.array([(order, raw[output]) for order, output, raw in self.steps(*translation)])

    def loss(self, *translation, alpha):
        """The training loss, with Z summed over all the outputs."""
        total = 0
        for order, output, raw in self.steps(*translation):
            log_z = np.log(np.exp(raw).sum())
            total += -order + log_z - raw[output] + alpha * log_z**2
        return total
