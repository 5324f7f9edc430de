"""`dbics train` under DeepSpeed: give this file and that command's flags to `deepspeed`."""

import sys

from dbics.etl.runtime.command_line import new_app, run_app
from dbics.training.train_command import train

if __name__ == "__main__":
    app = new_app()
    app.command()(train)
    run_app(app, ["--deepspeed", *sys.argv[1:]], program="dbics train")
