"""Reading scenario files. Every fault is reported with its place, before anything runs."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from csagent.evaluation.scenario import Scenario

SHIPPED = Path(__file__).parent / "scenarios"


class BadScenario(Exception):
    pass


class Loader(yaml.BaseLoader):
    """Every value stays text until the schema reads it: to YAML, `no` is false and order 0123 is 83."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            [(key, _)] = Counter(key.value for key, _ in node.value).most_common(1)
            raise yaml.MarkedYAMLError(problem=f"`{key}` is given twice", problem_mark=node.start_mark)
        return mapping


def load(paths: list[Path]) -> list[Scenario]:
    scenarios = [scenario for path in paths for file in _files(path) for scenario in _read(file)]
    [(name, count)] = Counter(scenario.name for scenario in scenarios).most_common(1)
    if count > 1:
        raise BadScenario(f"Two scenarios are named {name!r}. Give each a name of its own.")
    return scenarios


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := sorted(file for file in path.rglob("*") if file.suffix.lower() in (".yaml", ".yml")):
        return files
    raise BadScenario(f"{path} holds no .yaml file.")


def _read(file: Path) -> list[Scenario]:
    try:
        with file.open("rb") as stream:
            document = yaml.load(stream, Loader)
    except OSError as error:
        raise BadScenario(f"Can't read {file}: {error.strerror}.") from None
    except yaml.reader.ReaderError as error:
        raise BadScenario(f"{file} is not plain text ({error.reason}). Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BadScenario(f"{file} is not valid YAML: {error}") from None

    match document:
        case {"scenarios": [_, *_] as entries, **rest} if rest.keys() <= {"defaults"}:
            defaults = rest.get("defaults", {})
        case _:
            raise BadScenario(f"{file} must hold a list under `scenarios`, and beside it only `defaults`.")
    return [_scenario(file, position, defaults, entry) for position, entry in enumerate(entries, 1)]


def _scenario(file: Path, position: int, defaults: Any, entry: Any) -> Scenario:
    if not isinstance(entry, dict) or not isinstance(defaults, dict):
        raise BadScenario(f"{file}: `defaults` and each scenario must be `key: value` lines.")
    try:
        return Scenario.model_validate(defaults | entry)
    except ValidationError as error:
        faults = [
            f"  {_place(fault['loc'])}: {fault['msg'].removeprefix('Value error, ')}"
            for fault in error.errors()[:10]
        ]
        heading = f"{file}, scenario {position} ({entry.get('name', 'unnamed')}):"
        raise BadScenario("\n".join([heading, *faults])) from None


def _place(location: tuple[int | str, ...]) -> str:
    return " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in location) or "as a whole"
