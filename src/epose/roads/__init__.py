"""Maps as road networks, for streets to serve and for legs between stops."""
