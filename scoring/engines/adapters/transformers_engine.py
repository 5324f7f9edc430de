"""`--engine transformers:MODEL`."""

from typing import Any

from .neural import NeuralEngine, longest_translation

_BATCH_SENTENCES = 8


class TransformersEngine(NeuralEngine):
    """A sequence-to-sequence model of transformers. Its beam must be at least 2."""

    extra = "transformers"

    def _load(self, model: str) -> Any:
        """The model, on a GPU if there is one."""
        from transformers import AutoModelForSeq2SeqLM

        from ....training.networks.devices import choose_device

        return AutoModelForSeq2SeqLM.from_pretrained(model).to(choose_device("auto"))

    def _search(self, sources: list[list[int]]) -> list[list[tuple[list[int], float]]]:
        """The beam search of transformers, a few sentences at a time."""
        import torch

        padding = self._tokenizer.pad_token_id
        lists = []
        for start in range(0, len(sources), _BATCH_SENTENCES):
            batch = sources[start : start + _BATCH_SENTENCES]
            rows = [torch.tensor(ids, device=self._model.device) for ids in batch]
            padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
            output = self._model.generate(
                input_ids=padded,
                attention_mask=padded != padding,
                num_beams=self._beam,
                num_return_sequences=self._beam,
                do_sample=False,
                max_new_tokens=longest_translation(batch),
                return_dict_in_generate=True,
                output_scores=True,
            )
            scores = output.sequences_scores.tolist()
            scored = list(zip(output.sequences.tolist(), scores, strict=True))
            firsts = range(0, len(scored), self._beam)
            lists += [scored[first : first + self._beam] for first in firsts]
        return lists
