"""The lessons in JupyterLab: their copies, the launcher and its extension."""
