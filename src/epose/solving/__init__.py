"""What runs a solve: the methods, the loading of their kernels, and the result."""
