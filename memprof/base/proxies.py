"""The proxies that the environment names, read as curl reads them."""

from urllib.request import getproxies


def proxies() -> dict[str, str]:
    """Return the proxy URL for "http" and for "https". `all_proxy` is the default for both."""
    named = getproxies()
    return {
        scheme: proxy if "://" in proxy else f"http://{proxy}"
        for scheme in ("http", "https")
        if (proxy := named.get(scheme) or named.get("all"))
    }
