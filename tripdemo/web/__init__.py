"""The page and the REST routes, on one port."""

from tripdemo.web.server.serving import serve, watch

__all__ = ["serve", "watch"]
