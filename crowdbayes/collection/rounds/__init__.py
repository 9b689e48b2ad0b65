"""Questions that go out in tables, and answers that come back in them."""
