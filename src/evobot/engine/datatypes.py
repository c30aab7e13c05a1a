"""The types in which the engine is written, as Python has them. `lanes` teaches them to Numba.

A processor can do one operation on `WIDTH` numbers at once, each in its own *lane*. A `float`, a
`Vector` or a `Matrix` in a `Lanes` record holds a single-precision value for every lane.
"""

import ctypes
import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    Self,
    TypeAlias,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

import numpy as np
from numpy.typing import NDArray

WIDTH = 8

Index: TypeAlias = Annotated[int, "one for each lane"]
"""A whole number that differs from lane to lane. A plain `int` is shared by all of them."""
Single: TypeAlias = Annotated[float, "in single precision"]

Row = TypeVar("Row")
Value = TypeVar("Value", int, float, "Vector", "Matrix", "Quaternion")

_ALIGNMENT = 4 * WIDTH
_BYTE = np.dtype(np.uint8)
_first_byte = ctypes.c_char.from_buffer

# Values. They work in Python too, which is how `lanes.formula` compiles their operators.


class Compound:
    """Several numbers, on which arithmetic works one by one."""

    shape: ClassVar[tuple[int, ...]]

    def numbers(self) -> list[Any]:
        raise NotImplementedError

    @classmethod
    def of(cls, numbers: Sequence[Any]) -> Self:
        return cls(*numbers)

    def __add__(self, other: Self | float) -> Self:
        return each(operator.add, self, other)  # type: ignore[no-any-return]

    def __sub__(self, other: Self | float) -> Self:
        return each(operator.sub, self, other)  # type: ignore[no-any-return]

    def __mul__(self, other: Self | float) -> Self:
        return each(operator.mul, self, other)  # type: ignore[no-any-return]

    def __truediv__(self, other: Self | float) -> Self:
        return each(operator.truediv, self, other)  # type: ignore[no-any-return]

    def __neg__(self) -> Self:
        return self.of([-number for number in self.numbers()])

    def __abs__(self) -> Self:
        return self.of([abs(number) for number in self.numbers()])


class Vector(Compound):
    shape = (3,)

    def __init__(self, x: float, y: float, z: float) -> None:
        self.x, self.y, self.z = x, y, z

    def numbers(self) -> list[float]:
        return [self.x, self.y, self.z]

    def __getitem__(self, axis: int) -> float:
        return where(axis == 0, self.x, where(axis == 1, self.y, self.z))


class Matrix(Compound):
    """Three columns. Those of a rotation are the turned axes."""

    shape = (3, 3)

    def __init__(self, x: Vector, y: Vector, z: Vector) -> None:
        self.x, self.y, self.z = x, y, z

    def numbers(self) -> list[float]:
        """Row by row, as NumPy stores them."""
        return [column[row] for row in range(3) for column in (self.x, self.y, self.z)]

    @classmethod
    def of(cls, numbers: Sequence[float]) -> Self:
        return cls(*(Vector(*numbers[column::3]) for column in range(3)))

    @property
    def T(self) -> "Matrix":  # noqa: N802
        return Matrix.of([*self.x.numbers(), *self.y.numbers(), *self.z.numbers()])

    def __getitem__(self, column: int) -> Vector:
        return where(column == 0, self.x, where(column == 1, self.y, self.z))

    @overload
    def __matmul__(self, other: Vector) -> Vector: ...
    @overload
    def __matmul__(self, other: "Matrix") -> "Matrix": ...
    def __matmul__(self, other: "Vector | Matrix") -> "Vector | Matrix":
        if isinstance(other, Matrix):
            return Matrix(self @ other.x, self @ other.y, self @ other.z)
        return self.x * other.x + self.y * other.y + self.z * other.z


class Quaternion(Compound):
    shape = (4,)

    def __init__(self, w: float, v: Vector) -> None:
        self.w, self.v = w, v

    def numbers(self) -> list[float]:
        return [self.w, *self.v.numbers()]

    @classmethod
    def of(cls, numbers: Sequence[float]) -> Self:
        return cls(numbers[0], Vector(*numbers[1:]))


def each(operation: Callable[..., Any], *values: Any) -> Any:
    """Apply an operation number by number. A lone number goes with each of a compound's."""
    compound = next((value for value in values if isinstance(value, Compound)), None)
    if compound is None:
        return operation(*values)
    count = math.prod(compound.shape)
    columns = (v.numbers() if isinstance(v, Compound) else [v] * count for v in values)
    return compound.of([operation(*row) for row in zip(*columns, strict=True)])


def where(mask: bool, a: Value, b: Value | float) -> Value:
    """In each lane, `a` if the mask is true there, and otherwise `b`."""
    return each(_select, mask, a, b)  # type: ignore[no-any-return]


def _select(mask: Any, a: Any, b: Any) -> Any:
    """A formula's symbol chooses for itself."""
    return mask.select(a, b) if hasattr(mask, "select") else a if mask else b


# Records: memory that Python fills through NumPy, and that compiled code reads by attribute.


class Table(Generic[Row]):
    """The type of a field that holds rows. In Python it is a NumPy array, with named columns."""

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: str | slice) -> NDArray[Any]: ...
    def __getitem__(self, key: Any) -> Any: ...
    def __setitem__(self, key: int | str | slice, row: Any) -> None: ...
    def __len__(self) -> int:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Row]:
        raise NotImplementedError


class Record:
    """A structure whose fields are its class's annotations, and which starts as zeros.

    A field is a number, a `Vector`, a `Matrix`, a `Quaternion`, a `Table`, another record or a
    list of records. In Python, the last three are attributes; the others are read as NumPy arrays,
    by `record["name"]`. Compiled code checks no index.
    """

    fields: ClassVar[dict[str, Any]]
    dtype: ClassVar[np.dtype[np.void]]
    _has_lanes: ClassVar[bool]
    _slots: ClassVar[dict[str, tuple[int, Any, np.dtype[Any] | None]]]

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        cls.fields = {
            name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar
        }
        cls._has_lanes = has_lanes = any(base.__name__ == "Lanes" for base in cls.__mro__)
        columns = [(name, field_dtype(hint, has_lanes)) for name, hint in cls.fields.items()]
        columns.sort(key=lambda column: column[1].itemsize % _ALIGNMENT != 0)
        padding = -np.dtype(columns).itemsize % (_ALIGNMENT if has_lanes else 8)
        cls.dtype = np.dtype([*columns, ("padding", np.dtype((np.uint8, (padding,))))])
        cls._slots = {
            name: (cls.dtype.fields[name][1] // 8, hint, _referred(hint, has_lanes))  # type: ignore[index]
            for name, hint in cls.fields.items()
        }

    def __init__(self, **values: Any) -> None:
        block, self._address = _aligned_block(self.dtype.itemsize)
        self._memory = np.ndarray(1, self.dtype, block)
        self._words, self._doubles = block.cast("q"), block.cast("d")
        self.put(**values)

    @classmethod
    def table(cls, rows: int, **columns: Any) -> Table[Self]:
        """So many rows of this record, which must hold nothing but numbers."""
        table = _aligned_zeros(rows, cls.dtype)
        for name, column in columns.items():
            table[name] = column
        return table  # type: ignore[return-value]

    def put(self, **values: Any) -> None:
        """Set fields from Python. The record keeps its tables and other records alive."""
        words, slots = self._words, self._slots
        for name, value in values.items():
            word, hint, row = slots[name]
            if row is not None:
                setattr(self, name, value)
                words[word], words[word + 1] = self._refer(name, value, row)
            elif hint is int:
                words[word] = int(value)
            elif hint is float and not self._has_lanes:
                self._doubles[word] = value
            else:
                self._memory[name] = value

    def _refer(self, name: str, value: Any, row: np.dtype[Any]) -> tuple[int, int]:
        """The address and the length of a table, a record or a list of them."""
        if isinstance(value, Record):
            return value._address, 1
        if isinstance(value, list):
            value = np.array([(record._address, 1) for record in value], np.int64)
            setattr(self, f"_addresses_of_{name}", value)
        elif value.dtype != row.base or value.shape[1:] != row.shape:
            raise TypeError(f"`{name}` cannot be an array of {value.dtype}, {value.shape}")
        return _address_of(value), len(value)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A field's own memory, with the lanes along its last axis."""
        return self._memory[name][0, ...]

    def whole(self, name: str) -> int:
        """A plain `int` field, read many times faster than through its array."""
        return self._words[self._slots[name][0]]

    def __reduce__(self) -> Any:
        raise TypeError("a record holds addresses, so it cannot be copied or pickled")


class Lanes(Record):
    """A record in which every float, `Index` and compound has a value for each lane."""


def is_record(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Record)


@functools.cache
def is_reference(hint: Any) -> bool:
    return get_origin(hint) in (Table, list) or is_record(hint)


@functools.cache
def field_dtype(hint: Any, has_lanes: bool) -> np.dtype[Any]:
    if is_reference(hint):
        return np.dtype((np.int64, (2,)))  # An address and a length.
    if hint is int:
        return np.dtype(np.int64)
    shape = getattr(hint, "shape", ())
    if has_lanes:
        return np.dtype((np.float32, (*shape, WIDTH)))
    return np.dtype((np.float32 if hint == Single else np.float64, shape))


def row_dtype(hint: Any, has_lanes: bool) -> np.dtype[Any]:
    row: np.dtype[Any] = hint.dtype if is_record(hint) else field_dtype(hint, has_lanes)
    return row


def _referred(hint: Any, has_lanes: bool) -> np.dtype[Any] | None:
    """The type of the rows that a field refers to; None if it holds its own value."""
    return row_dtype((*get_args(hint), hint)[0], has_lanes) if is_reference(hint) else None


def _address_of(array: NDArray[Any]) -> int:
    """Several times quicker than `array.ctypes.data`. Refuses an array that is not contiguous."""
    if not array.size:
        return 0
    memory: Any = np.frombuffer(array, _BYTE) if array.dtype.names else array
    return ctypes.addressof(_first_byte(memory))


def _aligned_block(size: int) -> tuple[memoryview, int]:
    """So many bytes of zeros, and their address."""
    raw = np.zeros(size + _ALIGNMENT, _BYTE).data
    address = ctypes.addressof(_first_byte(raw))
    offset = -address % _ALIGNMENT
    return raw[offset : offset + size], address + offset


def _aligned_zeros(rows: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.ndarray(rows, dtype, _aligned_block(rows * dtype.itemsize)[0])


def lane_table(row: type[Row], rows: int) -> Table[Row]:
    """Zeros for a `Lanes` record's table of floats or vectors."""
    return _aligned_zeros(rows, field_dtype(row, True))  # type: ignore[arg-type,return-value]
