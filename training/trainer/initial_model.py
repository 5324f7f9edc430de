"""The trained model that `--init` names, from whose weights a run goes on."""

import logging
from dataclasses import asdict, fields

import numpy as np
from upath import UPath

from ...etl.runtime.files.manifests import verify_folder
from ...schemas.errors import DbicsError
from ...schemas.network_settings import NetworkSettings
from ...schemas.ragged import concat_ranges, offsets_of
from ..data.vocabularies import Vocabularies
from ..networks.network import Network, stored_settings, untrained_network
from ..networks.weights import WEIGHTS, load_arrays

log = logging.getLogger(__name__)


class InitialModel:
    """A model's folder, which must hold a network of the given name."""

    def __init__(self, folder: UPath, name: str) -> None:
        self.folder = folder
        self.manifest = verify_folder(folder, "model")
        self._name = name
        held_name = self.manifest.settings["model"]
        if held_name != name:
            raise DbicsError(f"--init {folder} holds {held_name}, but --model is {name}")
        self.settings = stored_settings(self.manifest)

    def network(self, settings: NetworkSettings, has_trees: bool) -> Network:
        """The stored network, built with a new run's settings. Its weights must fit those."""
        network = untrained_network(self._name, Vocabularies.load(self.folder), settings, has_trees)
        arrays = load_arrays(self.folder / WEIGHTS)
        try:
            network.take_weights(arrays, self.manifest.format_version)
        except RuntimeError as error:
            causes = self._other_sizes(settings) or "other data, with or without trees"
            raise DbicsError(f"--init {self.folder} has other layers: it had {causes}") from error
        return network

    def _other_sizes(self, settings: NetworkSettings) -> str:
        """Its own values of the settings that differ and may shape a layer."""
        of_the_loop = {field.name for field in fields(NetworkSettings)} - {"vocabulary"}
        return ", ".join(
            f"{name.replace('_', '-')} {value}"
            for name, value in asdict(self.settings).items()
            if name not in of_the_loop and value != getattr(settings, name)
        )


def copy_weights(earlier: Network, model: Network) -> None:
    """Give a network's weights to one with its `grown_vocabularies`. New words' rows stay fresh."""
    tensors = model.state_dict()
    blocks = model.row_blocks()
    earlier_blocks = earlier.row_blocks()
    for name, tensor in earlier.state_dict().items():
        if name in blocks:
            block_starts = offsets_of(blocks[name])[:-1]
            tensors[name][concat_ranges(block_starts, np.array(earlier_blocks[name]))] = tensor
        else:
            tensors[name].copy_(tensor)
    new_source = model.vocabularies.source.size - earlier.vocabularies.source.size
    new_target = model.vocabularies.target.size - earlier.vocabularies.target.size
    log.info(f"the initial model gains {new_source:,} source and {new_target:,} target words")
