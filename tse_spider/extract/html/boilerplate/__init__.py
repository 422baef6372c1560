"""Separates the main text of a page from its boilerplate, in three steps.

1. `navigation` removes menus, breadcrumbs and footers, by their link density.
2. `widgets` finds dialogs, forms, share bars and the like, by rules.
3. `article` finds what surrounds an article, such as teasers and bylines, with a fitted model.
"""
