"""The names of the solving methods."""

SAHID_METHODS = ("sahid", "random-sahid", "adaptive-sahid", "opt-sahid")
METHODS = ("auto", "search", "policy", "hybrid", *SAHID_METHODS)
