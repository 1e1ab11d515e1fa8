"""Looking after a profile from outside it: `rote backup`, `rote restore` and `rote doctor`."""
