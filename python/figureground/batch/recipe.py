"""What is done to each photo of a batch, in a form that can be sent to a worker or recorded."""

import functools
import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import figureground as fg
from figureground.io import records
from figureground.models.loading import SHIPPED


class Result(Protocol):
    def facts(self) -> dict[str, Any]:
        """For the record."""

    def write(self, kind: str, stem: str) -> str:
        """Write the output called `kind`, and return the suffix that it got."""


class Stored(NamedTuple):
    """A file that a recipe reads. Its content decides the results, wherever it is kept."""

    sha256: str
    path: str

    @classmethod
    def of(cls, path: str) -> Stored:
        return cls(records.digest(path), str(Path(path).resolve()))

    def unchanged(self) -> str:
        if records.digest(self.path) != self.sha256:
            raise ValueError(f"{self.path} has changed since the batch began")
        return self.path


def named_model(name: str | None) -> str | Stored | None:
    if name is not None and name not in SHIPPED and not Path(name).is_file():
        raise FileNotFoundError(f"there is no {name}, expected learned, classic or a model file")
    return name if name is None or name in SHIPPED else Stored.of(name)


@functools.lru_cache(maxsize=2)
def model(source: str | Stored | None) -> Any:
    return source and fg.load_model(source.unchanged() if isinstance(source, Stored) else source)


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    tag: ClassVar[str] = ""

    value_range: tuple[float, float] | None = None
    page: int | None = None

    @abstractmethod
    def run(self, photo: str, threads: int | None) -> Result: ...

    def read(self, photo: str) -> fg.Picture:
        return fg.read_image(photo, value_range=self.value_range, page=self.page)

    def settings(self) -> dict[str, Any]:
        """All that decides the results, apart from the photo; as a record holds it."""
        values = {k: v.sha256 if isinstance(v, Stored) else v for k, v in asdict(self).items()}
        return json.loads(json.dumps(values | {"version": fg.__version__}))
