"""One job of a study: everything that decides its outputs."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from giof.study.code import code_digest


@dataclass(frozen=True)
class Source:
    """A file that no job makes. One with a `checksum` is downloaded if it is absent."""

    path: str
    checksum: str | None = None


@dataclass(frozen=True)
class Job:
    """Paths are relative to the working directory, and are named by their role in the stage."""

    #: The rule of the workflow, which is also the module in `giof.stages`.
    rule: str
    #: The values of the rule's wildcards.
    key: tuple[str, ...]
    settings: dict[str, Any]
    outputs: dict[str, str]
    #: Where its provenance goes. A job without a record runs whenever a job that waits for it does.
    record: str | None
    inputs: dict[str, str] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    #: Outputs of other jobs to wait for, whose contents do not matter.
    after: tuple[str, ...] = ()
    #: The methods whose files the stage imports by name.
    methods: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "/".join((self.rule, *self.key))

    @property
    def title(self) -> str:
        """How the terminal calls it."""
        return " ".join((self.rule, *self.key))

    @property
    def reads(self) -> dict[str, str]:
        """The path of each input and source, by role."""
        return self.inputs | {role: source.path for role, source in self.sources.items()}

    @property
    def products(self) -> list[str]:
        return [*self.outputs.values(), *([self.record] if self.record else [])]

    @cached_property
    def code(self) -> str:
        return code_digest([f"giof.stages.{self.rule}", *(f"giof.methods.{method}" for method in self.methods)])

    @cached_property
    def fingerprint(self) -> str:
        """Of the settings and the code. The record adds the checksums of the inputs."""
        return hashlib.sha256(json.dumps([self.code, self.settings], sort_keys=True).encode()).hexdigest()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> "Job":
        """The reverse of `dataclasses.asdict`, also after a trip through JSON."""
        tuples = {name: tuple(fields[name]) for name in ("key", "after", "methods")}
        return cls(**{**fields, **tuples, "sources": {role: Source(**s) for role, s in fields["sources"].items()}})
