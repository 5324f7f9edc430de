"""`dbics train` under DeepSpeed: give this file and that command's flags to `deepspeed`."""

from dbics.etl.runtime.command_line import add_command, new_app, run_app
from dbics.training.train_command import train

if __name__ == "__main__":
    app = new_app()
    add_command(app, train)
    run_app(app, None, program="dbics train", defaults={"deepspeed": True})
