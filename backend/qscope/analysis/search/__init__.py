"""Searching a space of settings. Everything here is a function of the stored trials."""
