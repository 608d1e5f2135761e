"""Functions that draw arrays on matplotlib axes, in one style.

Each takes the Axes first. `agreement`, `distribution`, `error_curves` and `probe` keep the limits
that were set on a data-dependent axis, so that it does not move with a panel's sliders.

The colors `CALIBRATION`, `CV` and `TEST` stand for those three sets of predictions, `ALARM` for
flagged or marked values, `MUTED` for context, and the pair `CLASSES` for two classes. `LEDGERS`
maps "RMSEC", "RMSECV" and "RMSEP" to the names of their sets.

Examples
--------
>>> import chemlesson as cl
>>> ax = cl.plots.panels()
>>> cl.plots.agreement(ax, {"": ([1, 2, 3], [1.1, 1.9, 3.2])})
"""

import lazy_loader

# __init__.pyi lists the public names. matplotlib is imported only when one of them is used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
