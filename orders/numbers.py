import unicodedata


def order_key(number: str) -> str:
    """One spelling for all the ways in which people type an order number: `＃ａｂ 123` is `AB123`."""
    text = unicodedata.normalize("NFKC", number)
    visible = "".join(char for char in text if char.isprintable() and not char.isspace())
    return visible.lstrip("#").upper()
