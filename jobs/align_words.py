"""`dbics align` on Spark: give this file and that command's flags to `spark-submit`."""

import sys

from dbics.jobs.commands.cli import main

if __name__ == "__main__":
    main(["align", "--runner", "spark", *sys.argv[1:]])
