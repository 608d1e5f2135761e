"""Helpers for finding out whether a PLS, PCR or PLS-DA model can be trusted.

>>> import chemlesson as cl
>>> gasoline = cl.load("gasoline")
>>> cl.ledger(cl.PLS(10), gasoline.calibration, test=gasoline.test).n_components
3
"""

import lazy_loader

from chemlesson.tracebacks import disable_broken_traceback_colors

__version__ = "0.3.0"
# __init__.pyi lists the public names. Each is imported at first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

disable_broken_traceback_colors()
