"""A runtime searches with whatever the user last wrote, which may be longer than a query can be."""

QUERY_BYTES = 8 << 10


def shortened(query: str) -> str:
    """A question stands before or after a long paste, so both ends are kept."""
    encoded, half = query.encode(errors="replace"), QUERY_BYTES // 2 - 1
    if len(encoded) > QUERY_BYTES:
        encoded = encoded[:half] + b"\n" + encoded[-half:]
    return encoded.decode(errors="ignore")
