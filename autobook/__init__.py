"""Opening books for GTP engines.

The stable interface is the command line and its JSON. Every module here is private.
"""

__version__ = "0.1.0"
