"""Keep the tracebacks in a notebook readable."""

import sys


def disable_broken_traceback_colors() -> None:
    """Make the running IPython shell, if any, print plain tracebacks under Pygments 3.

    IPython 9.19 passes source lines that it has already colored through Pygments again. Pygments 3
    escapes control characters, so their color codes would be displayed as text, such as `^[[33m`.
    """
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and not sys.modules["pygments"].__version__.startswith("2."):
        shell.InteractiveTB.set_theme_name("nocolor")
