"""Tables: Parquet files, folders and globs of them, and Spark's DataFrames."""
