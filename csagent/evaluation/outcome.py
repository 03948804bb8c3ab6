from dataclasses import dataclass, field


@dataclass
class Outcome:
    """One run of one scenario. It has passed if it has no failures."""

    scenario: str
    failures: list[str] = field(default_factory=list)
    wrong_proposals: int = 0
    wrongful_writes: int = 0
    # Steps that the planner answered in the model's place: after a failed call, or to end a runaway turn.
    fallbacks: int = 0
    runaways: int = 0
    crashes: int = 0
    hangs: int = 0
    model_calls: int = 0
    tokens: dict[str, int] = field(default_factory=dict)
    call_seconds: list[float] = field(default_factory=list)
    turn_seconds: list[float] = field(default_factory=list)
    transcript: list[str] = field(default_factory=list)
