"""What every source of cues provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from figureground import archive
from figureground.cues import Cues
from figureground.files import PathLike
from figureground.images import Picture
from figureground.settings import Settings

FORMAT = archive.Format("model", version=1, max_bytes=64 << 20)

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Model(ABC):
    """Fitted numbers that turn a photo into `Cues`, and the settings that suit those cues."""

    kind: ClassVar[str]
    settings: Settings

    @abstractmethod
    def detect(self, picture: Picture, threads: int) -> Cues: ...

    @abstractmethod
    def to_arrays(self) -> Arrays: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Self: ...

    def save(self, path: PathLike) -> None:
        header = {"kind": self.kind, "settings": asdict(self.settings)}
        archive.write(path, FORMAT, header, self.to_arrays())
