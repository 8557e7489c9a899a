"""`seqloom serve`: the HTTP interface and the page, as a layer over `Translator`."""
