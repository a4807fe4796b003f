"""Scoring models on a release: `submitting` and `judging` ask for it, and `job` does it."""
