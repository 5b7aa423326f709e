"""EPOSE and its baselines as LightningModules, with the training and test runs."""
