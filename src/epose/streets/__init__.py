"""Street maps as arc routing instances."""
