"""Instance streams for training, and the validation and test sets."""
