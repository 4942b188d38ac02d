"""What every source of cues provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple, Self

from numpy.typing import NDArray

from figureground._base.types import Floats, PathLike
from figureground.io import archive
from figureground.io.picture import Picture
from figureground.models.settings import Settings

FORMAT = archive.Format("model", version=2, max_bytes=64 << 20)

Arrays = Mapping[str, NDArray[Any]]


class CueMaps(NamedTuple):
    """The arguments of `Cues`."""

    edges: Floats
    ownership: Floats
    oriented: Floats
    figure: Floats | None = None
    merge_weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Fitted numbers that turn a photo into `Cues`, and the settings that suit those cues."""

    kind: ClassVar[str]
    settings: Settings

    @property
    @abstractmethod
    def architecture(self) -> str:
        """Names the computation that the numbers go into. A changed one gets a new name."""

    @abstractmethod
    def detect(self, picture: Picture, threads: int) -> CueMaps: ...

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, architecture: str, arrays: Arrays, settings: Settings) -> Self: ...

    def save(self, path: PathLike) -> None:
        header = {"architecture": self.architecture, "settings": asdict(self.settings)}
        archive.write(path, FORMAT, {"kind": self.kind, **header}, self.to_arrays())
