"""What this process's model calls have cost, for /metrics."""

from prometheus_client import Counter, Histogram

from csagent.llm.types import Reply

_seconds = Histogram(
    "csagent_step_seconds", "A step's time", ["engine"], buckets=[0.1, 0.5, 1, 2, 5, 10, 20, 45]
)
_tokens = Counter("csagent_tokens", "Tokens, as the provider counts them", ["kind"])
_fallbacks = Counter("csagent_fallbacks", "Steps that the planner took for the model", ["cause"])


def count_step(reply: Reply, seconds: float) -> None:
    _seconds.labels("model" if reply.model else "planner").observe(seconds)
    for kind, tokens in reply.usage.items():
        _tokens.labels(kind).inc(max(tokens, 0))
    if reply.problem:
        _fallbacks.labels(reply.problem["kind"]).inc()
