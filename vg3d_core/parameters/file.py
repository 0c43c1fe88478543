"""Read a ROS 2 parameter file without ROS."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from vg3d_core.errors import InputError

_SECTION = "ros__parameters"


class _RosLoader(yaml.SafeLoader):
    """ROS reads 5e-3 as a number, where YAML 1.1 demands a decimal point."""


_RosLoader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


def read_section(path: str | Path, node: str) -> dict[str, Any]:
    """What the file sets for the node of that name, in whichever namespace."""
    try:
        content = yaml.load(Path(path).read_bytes(), _RosLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read the parameter file {path}: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise InputError(f"The parameter file {path} is not valid YAML: {error}") from error
    sections = list(_sections(content, ""))
    if content and not sections:
        raise InputError(f"The parameter file {path} has no '{_SECTION}'. Lay it out like config/vg3d.yaml.")
    settings: dict[str, Any] = {}
    for pattern, section in sections:
        if pattern.rpartition("/")[2] in (node, "*", "**"):
            settings |= section
    return settings


def names_sensors(fusion_section: Mapping[str, Any]) -> bool:
    """Whether the fusion node's section names its topics, which asks for that node."""
    return any(topic for name in ("cloud_topics", "depth_topics") for topic in fusion_section.get(name) or ())


def _sections(content: Any, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(content, dict):
        for key, value in content.items():
            if key != _SECTION:
                yield from _sections(value, f"{pattern}/{key}")
            elif isinstance(value, dict):
                yield pattern, value
