"""Getting bytes and arrays out of archives, NumPy files and pickles, within the limits."""
