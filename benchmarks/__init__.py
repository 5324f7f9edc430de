"""Each module measures dbics beside a peer: `python -m benchmarks.NAME WORK`."""
