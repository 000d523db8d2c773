"""Reading the files of soccer vendors, through kloppy."""
