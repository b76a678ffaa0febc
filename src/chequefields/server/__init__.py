"""The HTTP service and its review page (extra `serve`). `server.app.create_app` builds it.

This module imports nothing, so that worker processes do not load the web framework.
"""
