"""Separates the main text of a page from its menus, sidebars and footers."""
