"""Road networks from maps, for routing both streets and stops."""
