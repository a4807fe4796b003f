"""The Goldsmith Django app. Everything here is internal: the public Python API is `agreement.__all__`."""
