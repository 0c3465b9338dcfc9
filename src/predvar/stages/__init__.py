"""One module per kind of job: read files, call the library, write files."""
