"""Compiled code over lanes. This is all that the engine knows of Numba's and LLVM's insides.

A value that is read from a `Lanes` record holds a number for every lane, and a comparison gives a
mask. The same record seen through `lane(record, n)` gives ordinary doubles. The same operators and
formulae serve both, so the physics reads as plain algebra.

No operation is fused or reordered, so results are the same on every processor.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import (
    Any,
    TypeVar,
    get_args,
    get_origin,
)

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, compiler, imputils, registry
from numba.core.typeconv import Conversion
from numba.core.typing import templates
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from evobot.engine.datatypes import (
    WIDTH,
    Compound,
    Index,
    Lanes,
    Matrix,
    Quaternion,
    Record,
    Row,
    Single,
    Table,
    Value,
    Vector,
    each,
    field_dtype,
    is_record,
    is_reference,
    row_dtype,
    where,
)

Function = TypeVar("Function", bound=Callable[..., Any])
# Numba's types for values and records.

_FLOAT, _DOUBLE, _BIT = ir.FloatType(), ir.DoubleType(), ir.IntType(1)
_I32, _I64 = ir.IntType(32), ir.IntType(64)
_WIDE, _WIDE_BIT = ir.VectorType(_FLOAT, WIDTH), ir.VectorType(_BIT, WIDTH)
_VIEW = ir.LiteralStructType([cgutils.voidptr_t, _I64, _I64])  # Its address, length and lane.


class _Numbers(types.Type):  # type: ignore[misc]
    """A float or a compound; `wide` if it has all the lanes."""

    def __init__(self, form: Any, wide: bool) -> None:
        self.form, self.wide = form, wide
        super().__init__(f"{'Wide' if wide else ''}{form.__name__}")

    def unify(self, context: Any, other: Any) -> Any:
        is_alike = getattr(other, "form", float if isinstance(other, types.Number) else None)
        return (self if self.wide else other) if is_alike is self.form else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if self.unify(context, other) == self else None


class _Mask(types.Type):  # type: ignore[misc]
    def unify(self, context: Any, other: Any) -> Any:
        """Numba may take a mask for a boolean until it has seen the whole of a loop."""
        return self if isinstance(other, types.Boolean) else None


class _View(types.IterableType):  # type: ignore[misc]
    """A record or a table. Unless `wide`, it shows one lane."""

    def __init__(self, hint: Any, has_lanes: bool, wide: bool) -> None:
        self.hint, self.has_lanes, self.wide = hint, has_lanes, wide or not has_lanes
        super().__init__(f"View({hint}, {has_lanes}, {self.wide})")

    @property
    def iterator_type(self) -> Any:
        return _Iterator("rows", self, self.member(get_args(self.hint)[0]))

    def member(self, hint: Any) -> Any:
        """The type of one of its fields or rows."""
        if is_record(hint):
            return _View(hint, issubclass(hint, Lanes), self.wide)
        if is_reference(hint):
            return _View(hint, self.has_lanes, self.wide)
        wide = self.has_lanes and self.wide
        if hint is int or (hint == Index and not wide):
            return types.int64
        return types.float32 if hint == Single else _numbers_type(_form_of(hint), wide)


class _Iterator(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, over: str, source: Any, yielded: Any) -> None:
        self.over, self.source = over, source
        super().__init__(f"Iterator({over}, {source})", yielded)


@functools.cache
def _record_type(record: Any) -> _View:
    return _View(record, issubclass(record, Lanes), True)


# Numba looks here for an argument's type, which is far quicker than by `typeof_impl`.
Record._numba_type_ = property(lambda record: _record_type(record.__class__))  # type: ignore[attr-defined]

_MASK, _WIDE_FLOAT = _Mask("Mask"), _Numbers(float, True)


def _form_of(hint: Any) -> Any:
    return hint if hasattr(hint, "shape") else float


def _numbers_type(form: Any, wide: bool) -> Any:
    return _Numbers(form, wide) if wide or form is not float else types.float64


def _llvm_type(kind: Any) -> Any:
    number = _WIDE if kind.wide else _DOUBLE
    return number if kind.form is float else ir.ArrayType(number, math.prod(kind.form.shape))


def _represent(kind: type, llvm_type: Callable[[Any, Any], Any]) -> None:
    register_model(kind)(lambda all, one: models.PrimitiveModel(all, one, llvm_type(all, one)))


_represent(_Numbers, lambda _, kind: _llvm_type(kind))
_represent(_Mask, lambda _, kind: _WIDE_BIT)
_represent(_View, lambda _, kind: _VIEW)
_represent(
    _Iterator,
    lambda all, kind: ir.LiteralStructType([all[kind.source].get_value_type(), _I64.as_pointer()]),
)


def _teach(
    function: Any,
    result_type: Callable[..., Any],
    emit: Callable[..., Any],
    patterns: Sequence[tuple[Any, ...]] = ((types.VarArg(types.Any),),),
) -> None:
    """Give Numba a function's type, or None if it has none for those arguments, and its code."""

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        def generic(self, arguments: Any, keywords: Any) -> Any:
            kinds = [types.unliteral(argument) for argument in arguments]
            result = None if keywords else result_type(*kinds)
            return None if result is None else templates.signature(result, *kinds)

    Template.key = function
    templates.infer_global(function, types.Function(Template))
    for pattern in patterns:
        imputils.lower_builtin(function, *pattern)(emit)


# Formulae: Python runs them on symbols, each operation on which writes one instruction.


def _arithmetic(instruction: str, reflected: bool = False) -> Any:
    def method(self: "_Symbol", other: Any) -> Any:
        if isinstance(other, Compound):
            return NotImplemented
        operands = self.alike(other, self) if reflected else self.alike(self, other)
        return _Symbol(self.builder, getattr(self.builder, instruction)(*operands))

    return method


def _comparison(sign: str) -> Any:
    def method(self: "_Symbol", other: Any) -> Any:
        compare = self.builder.fcmp_unordered if sign == "!=" else self.builder.fcmp_ordered
        return _Symbol(self.builder, compare(sign, *self.alike(self, other)))

    return method


class _Symbol:
    """A number or a truth value in the code that is being written."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__, __radd__ = _arithmetic("fadd"), _arithmetic("fadd", True)
    __sub__, __rsub__ = _arithmetic("fsub"), _arithmetic("fsub", True)
    __mul__, __rmul__ = _arithmetic("fmul"), _arithmetic("fmul", True)
    __truediv__, __rtruediv__ = _arithmetic("fdiv"), _arithmetic("fdiv", True)
    __and__, __or__ = _arithmetic("and_"), _arithmetic("or_")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = _comparison("=="), _comparison("!=")

    def __bool__(self) -> bool:
        raise TypeError("a formula cannot branch; use `where`")

    def __neg__(self) -> "_Symbol":
        return _Symbol(self.builder, self.builder.fneg(self.value))

    def __abs__(self) -> "_Symbol":
        return self.call("fabs")

    def call(self, name: str) -> "_Symbol":
        kind, module = self.value.type, self.builder.module
        name = f"llvm.{name}.{f'v{WIDTH}f32' if kind == _WIDE else 'f64'}"
        function = cgutils.get_or_insert_function(module, ir.FunctionType(kind, [kind]), name)
        return _Symbol(self.builder, self.builder.call(function, [self.value]))

    def select(self, a: Any, b: Any) -> "_Symbol":
        return _Symbol(self.builder, self.builder.select(*self.alike(self, a, b)))

    def alike(self, *numbers: Any) -> list[Any]:
        wide = any(map(_is_wide, numbers))
        return [_instruction(self.builder, number, wide) for number in numbers]


def _is_wide(number: Any) -> bool:
    return isinstance(number, _Symbol) and isinstance(number.value.type, ir.VectorType)


def _instruction(builder: Any, number: Any, wide: bool) -> Any:
    """The LLVM value of a symbol or a constant, copied to every lane if need be."""
    if not isinstance(number, _Symbol):
        return _WIDE([_FLOAT(float(number))] * WIDTH) if wide else _DOUBLE(float(number))
    if not wide or _is_wide(number):
        return number.value
    one = number.value if number.value.type == _BIT else builder.fptrunc(number.value, _FLOAT)
    return _splat(builder, one)


def _splat(builder: Any, one: Any) -> Any:
    first = builder.insert_element(ir.VectorType(one.type, WIDTH)(None), one, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, WIDTH)(None))


def _symbols(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """What a formula is given for a compiled value."""
    if isinstance(kind, types.Number):
        return _Symbol(builder, context.cast(builder, value, kind, types.float64))
    if getattr(kind, "form", float) is float:
        return _Symbol(builder, value)
    return kind.form.of([_Symbol(builder, one) for one in cgutils.unpack_tuple(builder, value)])


def _type_of(result: Any) -> Any:
    if isinstance(result, tuple):
        return types.Tuple([_type_of(part) for part in result])
    if isinstance(result, Compound):
        return _Numbers(type(result), any(map(_is_wide, result.numbers())))
    if isinstance(result, _Symbol) and result.value.type in (_BIT, _WIDE_BIT):
        return _MASK if _is_wide(result) else types.boolean
    return _numbers_type(float, _is_wide(result))


def _compiled_value(context: Any, builder: Any, kind: Any, result: Any) -> Any:
    if isinstance(result, tuple):
        parts = [_compiled_value(context, builder, *p) for p in zip(kind, result, strict=True)]
        return context.make_tuple(builder, kind, parts)
    wide = getattr(kind, "wide", False)
    if isinstance(result, Compound):
        numbers = [_instruction(builder, number, wide) for number in result.numbers()]
        return cgutils.pack_array(builder, numbers)
    return _instruction(builder, result, wide)


def _trace(function: Any, context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    pairs = zip(kinds, values, strict=True)
    return function(*(_symbols(context, builder, *pair) for pair in pairs))


@functools.cache
def _traced_type(function: Any, *kinds: Any) -> Any:
    """Found by writing the formula into a module that is then thrown away."""
    if not all(isinstance(k, _Numbers | _Mask | types.Number | types.Boolean) for k in kinds):
        return None
    context = registry.cpu_target.target_context
    form = ir.FunctionType(ir.VoidType(), [context.get_value_type(kind) for kind in kinds])
    scratch = ir.Function(ir.Module(), form, "scratch")
    builder = ir.IRBuilder(scratch.append_basic_block())
    return _type_of(_trace(function, context, builder, kinds, scratch.args))


def _tracer(function: Any) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _trace(function, context, builder, signature.args, values)
        return _compiled_value(context, builder, signature.return_type, result)

    return emit


def formula(function: Function) -> Function:
    """For a function of values that has no branches. It is written out wherever it is called."""
    _teach(function, functools.partial(_traced_type, function), _tracer(function))
    return function


def _teach_operator(function: Any, meaning: Any, arity: int) -> None:
    ours = (_Numbers, _Mask)

    def result_type(*kinds: Any) -> Any:
        return _traced_type(meaning, *kinds) if any(isinstance(k, ours) for k in kinds) else None

    others = (*ours, types.Number, types.Boolean)
    pairs = {pair for a in ours for b in others for pair in ((a, b), (b, a))}
    _teach(function, result_type, _tracer(meaning), [(_Numbers,)] if arity == 1 else list(pairs))


for _name in ("add", "sub", "mul", "truediv"):
    _teach_operator(getattr(operator, f"i{_name}"), getattr(operator, _name), 2)
for _name in "add sub mul truediv matmul getitem lt le gt ge eq ne and_ or_".split():  # noqa: SIM905
    _teach_operator(getattr(operator, _name), getattr(operator, _name), 2)
for _function in (operator.neg, abs):
    _teach_operator(_function, _function, 1)
for _form in (Vector, Matrix, Quaternion):
    formula(_form)
    typeof_impl.register(_form)(lambda value, _: _type_of(value))
imputils.lower_constant(_Numbers)(_compiled_value)


@imputils.lower_cast(_Numbers, _Numbers)  # type: ignore[untyped-decorator]
@imputils.lower_cast(types.Number, _Numbers)  # type: ignore[untyped-decorator]
def _widen(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    if getattr(source, "form", float) is not target.form:
        raise TypeError(f"a {source} is not a {target}")
    return _compiled_value(context, builder, target, _symbols(context, builder, source, value))


formula(where)


@formula
def minimum(a: Value, b: Value | float) -> Value:
    """It is `b` where either is NaN."""
    return each(lambda x, y: where(x < y, x, y), a, b)  # type: ignore[no-any-return]


@formula
def maximum(a: Value, b: Value | float) -> Value:
    """It is `b` where either is NaN."""
    return each(lambda x, y: where(x > y, x, y), a, b)  # type: ignore[no-any-return]


@formula
def sqrt(x: float) -> float:
    return x.call("sqrt") if isinstance(x, _Symbol) else math.sqrt(x)


@formula
def floor(x: float) -> float:
    return x.call("floor") if isinstance(x, _Symbol) else float(math.floor(x))


# Stages: functions with loops and branches.


class _Unfinished(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that is optimised only as part of the entry point that reaches it.

    Numba would optimise and assemble each function together with all that it calls, and so the
    innermost once for every level of calls above them. That takes several times as long.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def stage(function: Function) -> Function:
    """For a function that only compiled code calls, and that makes no arrays."""

    @functools.cache
    def compile_for(*kinds: Any) -> Any:
        target, flags = registry.cpu_target, compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.error_model, flags.nrt, flags.no_rewrites = "numpy", False, True
        library = _Unfinished(target.target_context.codegen(), function.__name__)
        contexts = target.typing_context, target.target_context
        return compiler.compile_extra(*contexts, function, kinds, None, flags, {}, library)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = compile_for(*signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, result.signature, values)

    _teach(function, lambda *kinds: compile_for(*kinds).signature.return_type, emit)
    return function


# Fields and rows.


def _view(builder: Any, address: Any, length: Any, lane: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [address, length, lane], _VIEW)


def _load_view(builder: Any, address: Any, lane: Any) -> Any:
    """Compiled code never changes a reference, and LLVM is told so."""
    words = builder.bitcast(address, _I64.as_pointer())
    target = builder.load(builder.bitcast(words, cgutils.voidptr_t.as_pointer()))
    length = builder.load(builder.gep(words, [_I64(1)]))
    for load in (target, length):
        load.set_metadata("invariant.load", builder.module.add_metadata([]))
    return _view(builder, target, length, lane)


def _pointers(builder: Any, owner: Any, hint: Any, address: Any, lane: Any) -> list[Any]:
    """To each number of a field or a row."""
    dtype = field_dtype(hint, owner.has_lanes)
    if hint is int or not owner.has_lanes:
        stored, stride = {"i8": _I64, "f4": _FLOAT, "f8": _DOUBLE}[dtype.base.str[1:]], 1
    else:
        stored, stride = (_WIDE, 1) if owner.wide else (_FLOAT, WIDTH)
    first = builder.bitcast(address, stored.as_pointer())
    first = builder.gep(first, [lane], True) if stride > 1 else first
    count = math.prod(getattr(hint, "shape", ()))
    return [builder.gep(first, [_I64(n * stride)], True) for n in range(count)]


def _load(builder: Any, owner: Any, hint: Any, address: Any, lane: Any) -> Any:
    if is_reference(hint):
        return _load_view(builder, address, lane)
    pointers = _pointers(builder, owner, hint, address, lane)
    numbers = [builder.load(pointer, align=4) for pointer in pointers]
    if numbers[0].type == _FLOAT and hint == Index:
        return builder.fptosi(numbers[0], _I64)
    if numbers[0].type == _FLOAT and hint != Single:
        numbers = [builder.fpext(number, _DOUBLE) for number in numbers]
    return cgutils.pack_array(builder, numbers) if len(numbers) > 1 else numbers[0]


def _store(builder: Any, owner: Any, hint: Any, address: Any, lane: Any, value: Any) -> None:
    pointers = _pointers(builder, owner, hint, address, lane)
    numbers = cgutils.unpack_tuple(builder, value) if len(pointers) > 1 else [value]
    for number, pointer in zip(numbers, pointers, strict=True):
        if owner.has_lanes and not owner.wide and hint is not int:
            number = (builder.sitofp if hint == Index else builder.fptrunc)(number, _FLOAT)
        builder.store(number, pointer, align=4)


def _field(builder: Any, kind: Any, view: Any, name: str) -> tuple[Any, Any, Any]:
    """Its annotation, its address and the lane."""
    address, _, lane = cgutils.unpack_tuple(builder, view, 3)
    offset = _I64(kind.hint.dtype.fields[name][1])
    return kind.hint.fields[name], builder.gep(address, [offset], True), lane


def _row(builder: Any, kind: Any, view: Any, index: Any) -> tuple[Any, Any, Any]:
    """Its annotation, its address and the lane."""
    address, _, lane = cgutils.unpack_tuple(builder, view, 3)
    [hint], is_list = get_args(kind.hint), get_origin(kind.hint) is list
    size = (field_dtype if is_list else row_dtype)(hint, kind.has_lanes).itemsize
    return hint, builder.gep(address, [builder.mul(index, _I64(size))], True), lane


def _load_row(builder: Any, kind: Any, view: Any, index: Any) -> Any:
    hint, address, lane = _row(builder, kind, view, index)
    if is_record(hint) and get_origin(kind.hint) is Table:
        return _view(builder, address, _I64(1), lane)
    return _load(builder, kind, hint, address, lane)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = _View

    def generic_resolve(self, kind: Any, name: str) -> Any:
        is_field = is_record(kind.hint) and name in kind.hint.fields
        return kind.member(kind.hint.fields[name]) if is_field else None


@templates.infer_getattr
class _Components(templates.AttributeTemplate):  # type: ignore[misc]
    key = _Numbers

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _traced_type(_getter(name), kind)


_getter = functools.cache(operator.attrgetter)


@imputils.lower_getattr_generic(_Numbers)  # type: ignore[untyped-decorator]
def _get_component(context: Any, builder: Any, kind: Any, value: Any, name: str) -> Any:
    component = getattr(_symbols(context, builder, kind, value), name)
    return _compiled_value(context, builder, _type_of(component), component)


@imputils.lower_getattr_generic(_View)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, kind: Any, view: Any, name: str) -> Any:
    return _load(builder, kind, *_field(builder, kind, view, name))


@imputils.lower_setattr_generic(_View)  # type: ignore[untyped-decorator]
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, values[1], given, kind.member(kind.hint.fields[name]))
    _store(builder, kind, *_field(builder, kind, values[0], name), value)


def _item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    index = context.cast(builder, values[1], signature.args[1], types.int64)
    if len(values) == 2:
        return _load_row(builder, kind, values[0], index)
    value = context.cast(builder, values[2], signature.args[2], kind.iterator_type.yield_type)
    _store(builder, kind, *_row(builder, kind, values[0], index), value)
    return context.get_dummy_value()


def _for_views(result_type: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda kind, *_: result_type(kind) if isinstance(kind, _View) else None


_row_type = _for_views(lambda kind: kind.iterator_type.yield_type)
_no_type, _length_type = _for_views(lambda _: types.none), _for_views(lambda _: types.int64)
_teach(operator.getitem, _row_type, _item, [(_View, types.Integer)])
_teach(operator.setitem, _no_type, _item, [(_View, types.Integer, types.Any)])
_teach(len, _length_type, lambda c, b, s, values: b.extract_value(values[0], 1), [(_View,)])


@unbox(_View)  # type: ignore[untyped-decorator]
def _unbox_record(kind: Any, record: Any, unboxing: Any) -> Any:
    number = unboxing.pyapi.object_getattr_string(record, "_address")
    address = unboxing.pyapi.long_as_voidptr(number)
    unboxing.pyapi.decref(number)
    return NativeValue(_view(unboxing.builder, address, _I64(1), _I64(0)))


# What only compiled code can do.


def _builtin(
    result_type: Callable[..., Any], emit: Callable[..., Any]
) -> Callable[[Function], Function]:
    def decorate(declaration: Function) -> Function:
        _teach(declaration, result_type, lambda c, b, s, values: emit(b, s.args[:1], *values))
        return declaration

    return decorate


def _lane_type(kind: Any, number: Any) -> Any:
    if isinstance(kind, _View):
        return _View(kind.hint, kind.has_lanes, False)
    return _numbers_type(kind.form, False) if getattr(kind, "wide", False) else None


def _emit_lane(builder: Any, kinds: Any, whole: Any, number: Any) -> Any:
    if isinstance(kinds[0], _View):
        return builder.insert_value(whole, number, 2)
    parts = [whole] if whole.type == _WIDE else cgutils.unpack_tuple(builder, whole)
    parts = [builder.fpext(builder.extract_element(part, number), _DOUBLE) for part in parts]
    return parts[0] if whole.type == _WIDE else cgutils.pack_array(builder, parts)


@_builtin(_lane_type, _emit_lane)
def lane(whole: Row, number: int) -> Row:
    """One lane of a record or of a value, in double precision."""
    raise NotImplementedError


def _emit_section(builder: Any, kinds: Any, table: Any, start: Any, length: Any) -> Any:
    _, address, lane = _row(builder, kinds[0], table, start)
    return _view(builder, address, length, lane)


@_builtin(lambda table, start, length: table, _emit_section)
def section(table: Table[Row], start: int, length: int) -> Table[Row]:
    """So many of a table's rows, from `start` on."""
    raise NotImplementedError


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), _I64)


@_builtin(lambda mask: types.int64 if mask == _MASK else None, lambda b, _, mask: _bits(b, mask))
def bits(mask: bool) -> int:
    """A number whose bit n is set if the mask is true in lane n; so it is 0 if that is nowhere."""
    raise NotImplementedError


def _emit_most(builder: Any, _: Any, counts: Any) -> Any:
    whole = builder.fptosi(counts, ir.VectorType(_I32, WIDTH))
    name, form = f"llvm.vector.reduce.smax.v{WIDTH}i32", ir.FunctionType(_I32, [whole.type])
    largest = builder.call(cgutils.get_or_insert_function(builder.module, form, name), [whole])
    return builder.sext(largest, _I64)


@_builtin(lambda counts: types.int64 if counts == _WIDE_FLOAT else None, _emit_most)
def most(counts: Index) -> int:
    """The largest in any lane."""
    raise NotImplementedError


@_builtin(lambda: _WIDE_FLOAT, lambda b, _: _WIDE([_FLOAT(n) for n in range(WIDTH)]))
def lane_numbers() -> float:
    """In each lane, its own number."""
    raise NotImplementedError


def _emit_gather(builder: Any, _: Any, table: Any, row: Any, column: Any, stride: Any) -> Any:
    rows, columns = (builder.fptosi(x, ir.VectorType(_I32, WIDTH)) for x in (row, column))
    first = builder.bitcast(builder.extract_value(table, 0), _FLOAT.as_pointer())
    strides = _splat(builder, builder.trunc(stride, _I32))
    result, places = _WIDE(None), builder.add(builder.mul(rows, strides), columns)
    for n in map(_I32, range(WIDTH)):
        entry = builder.gep(first, [builder.extract_element(places, n)], True)
        result = builder.insert_element(result, builder.load(entry), n)
    return result


@_builtin(lambda _, row, column, __: row if row == column == _WIDE_FLOAT else None, _emit_gather)
def gather(table: Table[Single], row: float, column: float, stride: int) -> float:
    """For each lane, its own entry of a grid that is stored row by row."""
    raise NotImplementedError


def _iterator(builder: Any, source: Any, first_state: Any) -> Any:
    state = cgutils.alloca_once_value(builder, first_state)
    return cgutils.make_anonymous_struct(builder, [source, state])


@_builtin(lambda n: _Iterator("bits", n, types.int64), lambda b, _, n: _iterator(b, n, n))
def each_bit(number: int) -> Iterator[int]:
    """The places of the bits that are set, from the lowest."""
    raise NotImplementedError


@_builtin(
    lambda mask: _Iterator("bits", mask, types.int64) if mask == _MASK else None,
    lambda builder, _, mask: _iterator(builder, mask, _bits(builder, mask)),
)
def each_lane(mask: bool) -> Iterator[int]:
    """The numbers of the lanes in which the mask is true."""
    raise NotImplementedError


@_builtin(
    lambda index: _Iterator("values", index, types.int64),
    lambda builder, _, index: _iterator(builder, index, _I64(2**WIDTH - 1)),
)
def distinct(index: Index) -> Iterator[int]:
    """Each value that any lane has, once."""
    raise NotImplementedError


imputils.lower_builtin("getiter", _View)(lambda c, b, s, values: _iterator(b, values[0], _I64(0)))


@imputils.lower_builtin("iternext", _Iterator)  # type: ignore[untyped-decorator]
@imputils.iternext_impl(imputils.RefType.UNTRACKED)  # type: ignore[untyped-decorator]
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    """An iterator's state is the next row, or else the bits or lanes that are left."""
    kind, (source, pointer) = signature.args[0], cgutils.unpack_tuple(builder, values[0], 2)
    state = builder.load(pointer)
    end = builder.extract_value(source, 1) if kind.over == "rows" else _I64(0)
    has_more = builder.icmp_signed("<" if kind.over == "rows" else "!=", state, end)
    result.set_valid(has_more)
    with builder.if_then(has_more):
        if kind.over == "rows":
            result.yield_(_load_row(builder, kind.source, source, state))
            builder.store(builder.add(state, _I64(1)), pointer)
            return
        item, left = builder.cttz(state, _BIT(1)), builder.and_(state, builder.sub(state, _I64(1)))
        if kind.over == "values":
            value = builder.extract_element(source, item)
            differs = _Symbol(builder, source) != _Symbol(builder, builder.fpext(value, _DOUBLE))
            item = builder.fptosi(value, _I64)
            left = builder.and_(left, _bits(builder, differs.value))
        result.yield_(item)
        builder.store(left, pointer)
