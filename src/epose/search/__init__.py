"""The search engine: ruin and recreate for fleets, Lin-Kernighan for single tours."""
