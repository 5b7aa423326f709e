"""The task model that SAHiD and the search engine share, with its Numba building blocks."""
