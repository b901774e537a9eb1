"""What the audience's link can read. A route or a text that is not listed in this package is withheld."""
