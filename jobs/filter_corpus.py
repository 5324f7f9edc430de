"""`dbics filter` on Spark: give this file and that command's flags to `spark-submit`."""

from dbics.jobs.commands.cli import main_on_spark

if __name__ == "__main__":
    main_on_spark("filter")
