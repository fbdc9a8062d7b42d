from hypothesis import settings

# Seeded and quick. No deadline, since a first example may have to compile.
settings.register_profile("mislib", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("mislib")
