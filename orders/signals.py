from django.dispatch import Signal

# Sent after commit, with `refund_id`.
refund_changed = Signal()
