"""Files often name a buyer only by email. Such orders wait under a stand-in, until that buyer signs in."""

import hashlib


def stand_in_id(email: str) -> str:
    """Hashed, because a customer's id is written to the audit log."""
    return f"email:{hashlib.sha256(email.strip().lower().encode()).hexdigest()[:32]}"
