"""The PLS and PCR kernels, and the three estimators built on them."""
