"""A self-contained web page on which to explore a scene."""

from figureground.viewer.page import render_page, write_page

__all__ = ["render_page", "write_page"]
