"""Lastro follows money from the source file to the books, and can prove every figure."""

__version__ = "0.1.0"
