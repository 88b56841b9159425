"""One file that holds a whole workspace, wherever its database and its files are."""
