"""How fast qscope is, beside its peers. Run with `make bench`."""
