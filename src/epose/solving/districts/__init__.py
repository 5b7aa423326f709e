"""Street plans around the engine: a tour cut into routes, improved district by district."""
