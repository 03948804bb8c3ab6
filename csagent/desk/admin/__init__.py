"""The staff's pages. Importing a module registers its pages."""

from csagent.desk.admin import conversations, orders, policy, refunds, requests, shipments, users

__all__ = ["conversations", "orders", "policy", "refunds", "requests", "shipments", "users"]
