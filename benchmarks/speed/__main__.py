from functools import partial

from benchmarks import speed
from benchmarks.measuring import work_and_names
from benchmarks.speed import (
    alignment,
    cores,
    decoding,
    feeding,
    language_model,
    phrases,
    rescoring,
    spark,
    starting,
    training,
    units,
)

ROWS = {
    "units": units.beside_plain,
    "training": training.beside_plain,
    "products": training.beside_products,
    "feeding": feeding.outside_the_network,
    "rescoring": rescoring.beside_gzip,
    "plain-rescoring": rescoring.beside_plain,
    "best": rescoring.best_beside_decoding,
    "integers": rescoring.integers_beside_floats,
    "eflomal": alignment.beside_eflomal,
    "fast_align": alignment.beside_fast_align,
    "kenlm": language_model.beside_kenlm,
    "phrases": phrases.beside_moses,
    "moses": partial(decoding.one_best, "Moses"),
    "moses-lists": partial(decoding.lists, "Moses"),
    "moses2": partial(decoding.one_best, "Moses2"),
    "moses2-lists": partial(decoding.lists, "Moses2"),
    "network": decoding.with_network,
    "spark": spark.beside_local,
    "help": starting.beside_python,
    "compiling": starting.beside_compiled,
    "one-line": starting.beside_ctranslate2,
    "cores-translate": cores.translating,
    "cores-build": cores.building,
    "side-process": cores.side_process,
    "busy-core": cores.beside_a_busy_core,
}

if __name__ == "__main__":
    work, names = work_and_names(speed.__doc__, ROWS)
    for name in names or ROWS:
        ROWS[name](work)
