"""The optimisers, one to a file: its settings, then the steps of one run."""
