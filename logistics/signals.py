from django.dispatch import Signal

# Sent after commit, with `order_id`.
tracking_changed = Signal()
