"""What any part needs from the machine: files, text, cores and time."""
