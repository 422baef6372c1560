"""Crawl orders: which of a site's queued URLs is fetched next. In a tie, the one found first."""

from pkgutil import resolve_name

from search.errors import UsageError


class Order:
    """Breadth first, and the base for an order of your own."""

    counts_inlinks = False  # if set, `priority` is asked again for each further link to a queued URL

    def priority(self, url: str, depth: int, inlinks: int) -> float:
        """The lowest goes first."""
        return depth


class DepthFirst(Order):
    def priority(self, url: str, depth: int, inlinks: int) -> float:
        return -depth


class MostLinkedFirst(Order):
    counts_inlinks = True

    def priority(self, url: str, depth: int, inlinks: int) -> float:
        return -inlinks


ORDERS = {"breadth": Order, "depth": DepthFirst, "inlinks": MostLinkedFirst}


def load_order(name: str) -> Order:
    try:
        order_class = ORDERS.get(name) or resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"--order takes {', '.join(ORDERS)} or the path of a class: {error}") from error
    if not (isinstance(order_class, type) and issubclass(order_class, Order)):
        raise UsageError(f"--order: {name} is not a subclass of {Order.__module__}.Order")
    return order_class()
