"""One module for each kind of file. Each gives a `Table`, and chooses no columns."""
