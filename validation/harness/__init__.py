"""Builds the validation batches and measures them on a GPU. See ../README.md."""
