"""`dbics train` for a counted model, on Spark: give this file and its flags to `spark-submit`."""

import sys

from dbics.jobs.commands.cli import main

if __name__ == "__main__":
    main(["train", "--runner", "spark", *sys.argv[1:]])
