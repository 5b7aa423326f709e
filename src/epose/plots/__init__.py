"""Pictures of routes and of convergence."""
