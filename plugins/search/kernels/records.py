"""Typed records: flat memory that Python and the kernels read through the same attributes."""

from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self, TypeVar, overload

import numpy as np

R_co = TypeVar("R_co", covariant=True)
_CACHE_LINE = 64

if TYPE_CHECKING:
    _Memory = object  # so that a field may be called `size` or `mean`, as members of `np.void` are
else:
    _Memory = np.void


class Records(Protocol[R_co]):
    """A NumPy array of records."""

    @overload
    def __getitem__(self, key: int) -> R_co: ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __setitem__(self, key: Any, value: Any) -> None: ...
    def __iter__(self) -> Iterator[R_co]: ...
    def __len__(self) -> int: ...


def array(item: Any, *shape: int) -> Any:
    """Declares a field that is an array of numbers or of records."""
    return np.dtype((getattr(item, "LAYOUT", item), shape))


class Record(_Memory):
    """A subclass lists its fields as annotations. Assigning a record to a field copies it."""

    LAYOUT: ClassVar[np.dtype[Any]]
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        fields, cls._defaults = [], {}
        for name, kind in cls.__annotations__.items():
            given = vars(cls).get(name)
            fields.append((name, given if isinstance(given, np.dtype) else getattr(kind, "LAYOUT", kind)))
            cls._defaults |= {name: given} if isinstance(given, int | float) else {}
            setattr(cls, name, property(itemgetter(name), lambda self, new, name=name: self.__setitem__(name, new)))  # type: ignore[misc]
        cls.LAYOUT = np.dtype((cls, np.dtype(fields, align=True)))

    @classmethod
    def many(cls, count: int, /, **values: Any) -> Records[Self]:
        """Records with these values, else their defaults or zero. They start on a cache line, for vector loads."""
        memory = np.zeros(count * cls.LAYOUT.itemsize + _CACHE_LINE, dtype=np.uint8)
        records: Any = memory[-memory.ctypes.data % _CACHE_LINE :][: count * cls.LAYOUT.itemsize].view(cls.LAYOUT)
        for name, value in (cls._defaults | values).items():
            records[name] = value
        return records

    @classmethod
    def new(cls, **values: Any) -> Self:
        return cls.many(1, **values)[0]

    @classmethod
    def like(cls, settings: object, **values: Any) -> Self:
        """A record with these values, and those of the settings that have the names of its other fields."""
        shared = {name: value for name, value in vars(settings).items() if name in cls.__annotations__}
        return cls.new(**shared | values)

    def copy(self) -> Self:
        records = self.many(1)
        records[0] = self
        return records[0]
