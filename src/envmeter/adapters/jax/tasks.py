"""The base of the targets that name a JAX library's task."""

from abc import abstractmethod
from collections.abc import Collection
from typing import ClassVar

from envmeter.errors import UsageError, suggest
from envmeter.model import Json
from envmeter.targets import Source


class JaxTask(Source):
    backends = ("loop", "native")
    title: ClassVar[str]

    def __init__(self, address: str, args: dict[str, Json]) -> None:
        super().__init__(address.partition(":")[2], args)
        if self.name not in (known := self.known()):
            raise UsageError(f"{self.title} has no task {self.name!r}.{suggest(self.name, known)}")
        if self.downloads():
            raise UsageError(
                f"Building {self.name} downloads data, and envmeter contacts nothing that you did "
                "not name. To allow that, name a function of your own that makes it."
            )

    @abstractmethod
    def known(self) -> Collection[str]: ...

    @abstractmethod
    def made_by(self) -> str:
        """Return a Python expression that does what `make` does."""

    def downloads(self) -> bool:
        return False

    def code(self, envs: int, index: str = "0") -> str:
        return f"{self.made_by()}  # jax.vmap over {envs}, inside one jitted loop"
