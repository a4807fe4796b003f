"""`demo`: example projects, served from a home folder of their own."""
