"""Reading CSV files, Parquet files and DataFrames."""
