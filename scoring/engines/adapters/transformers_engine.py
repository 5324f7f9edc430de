"""`--engine transformers:MODEL`."""

from ..candidates import Candidate
from .beam_scores import BeamScores
from .language_tokens import LanguageMarks
from .neural import NeuralEngine, longest_translation
from .subwords import HuggingFaceSubwords

_BATCH_SENTENCES = 8


class TransformersEngine(NeuralEngine):
    """A sequence-to-sequence model of transformers. Its beam must be at least 2."""

    extra = "transformers"
    _subwords: HuggingFaceSubwords

    def _load(self, model: str, tokenizer: str) -> None:
        """Load the model, on a GPU if there is one, and its tokenizer."""
        import torch
        from transformers import AutoModelForSeq2SeqLM

        from ....training.networks.devices import choose_device

        device = choose_device("auto")
        dtype = torch.float32 if device.type == "cpu" else "auto"  # a CPU is slow in float16
        self._model = AutoModelForSeq2SeqLM.from_pretrained(model, dtype=dtype).to(device)
        self._subwords = HuggingFaceSubwords(tokenizer or model)

    def _cut(self, text: str, marks: LanguageMarks) -> list[int]:
        """A source's pieces, by their ids."""
        return self._subwords.encode(text, marks)

    def _search(self, sources: list[list[int]], target_start: str) -> list[list[Candidate]]:
        """The beam search of transformers, a few sentences at a time."""
        lists = []
        for start in range(0, len(sources), _BATCH_SENTENCES):
            lists += self._search_batch(sources[start : start + _BATCH_SENTENCES], target_start)
        return lists

    def _search_batch(self, sources: list[list[int]], target_start: str) -> list[list[Candidate]]:
        """The candidates of one batch."""
        import torch

        tokenizer = self._subwords.tokenizer
        rows = [torch.tensor(ids) for ids in sources]
        padding = tokenizer.pad_token_id
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        padded = padded.to(self._model.device)  # [sentences, pieces]
        forced = {}
        if target_start:
            (forced["forced_bos_token_id"],) = self._subwords.ids([target_start])
        scores = BeamScores(self._beam, tokenizer.eos_token_id)
        sequences = self._model.generate(
            input_ids=padded,
            attention_mask=padded != padding,
            num_beams=self._beam,
            num_return_sequences=self._beam,
            do_sample=False,
            max_length=longest_translation(sources),
            logits_processor=[scores],
            return_dict_in_generate=False,
            **forced,
        )  # [sentences * beam, pieces]

        lists: list[list[Candidate]] = [[] for _ in sources]
        for row, ids in enumerate(sequences.tolist()):
            sentence = row // self._beam
            text = self._subwords.text(ids[1 + len(forced) :])
            lists[sentence].append(Candidate(text, scores.mean(sentence, ids)))
        return lists
