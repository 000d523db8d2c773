"""Reading the fixed layouts of published data sets."""
