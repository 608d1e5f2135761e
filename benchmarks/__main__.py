"""Run the benchmarks named on the command line, or all of them, and print Markdown tables."""

import os
import platform
import sys
import warnings
from importlib import import_module
from importlib.metadata import version

import numpy  # noqa: F401 (loads the BLAS)
from threadpoolctl import threadpool_info

os.environ["TQDM_DISABLE"] = "1"
warnings.filterwarnings("ignore", module="sklearn|ikpls")
warnings.filterwarnings("ignore", "This figure includes Axes that are not compatible with tight")
BENCHMARKS = [
    "peers",
    "validation",
    "pipelines",
    "audit",
    "verdicts",
    "scaling",
    "reading",
    "panels",
    "opening",
]

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"Unknown benchmark {unknown.pop()!r}. Choose from {', '.join(BENCHMARKS)}.")
packages = ", ".join(
    f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "ikpls", "jax")
)
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {packages}"
)
for pool in threadpool_info():
    print("BLAS:", pool["internal_api"], pool.get("architecture", ""))
for name in sys.argv[1:] or BENCHMARKS:
    import_module(f"benchmarks.{name}").main()
