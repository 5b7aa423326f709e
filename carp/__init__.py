"""SAHiD and its self-tuning variants for capacitated arc routing."""
