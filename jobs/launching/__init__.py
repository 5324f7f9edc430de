"""The scripts for `spark-submit` and `deepspeed`: where they are, and starting one."""
