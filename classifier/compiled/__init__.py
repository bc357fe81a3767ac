"""How kernels are compiled, and the numerical ones that know nothing of proteins."""
