from tests.support.keep import chromium, keep  # noqa: F401
