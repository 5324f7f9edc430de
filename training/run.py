"""`dbics train` under DeepSpeed: give this file and that command's flags to `deepspeed`."""

import sys

from dbics.jobs.cli import main

if __name__ == "__main__":
    main(["train", "--deepspeed", *sys.argv[1:]])
