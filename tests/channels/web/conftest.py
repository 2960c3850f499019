from tests.support.dashboard import chromium, dashboard  # noqa: F401
