"""Large named tuples that compiled code passes by reference.

Numba hands a tuple on as all of its scalars, which for the search's state is over two hundred at
every call. Most of the code that it then compiles only unpacks and repacks them.
"""

import hashlib
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


def by_reference(named_tuple: Class) -> Class:
    """Compiled code may read the fields of such a tuple, and of the named tuples in it, by name.

    It cannot build or return one. It borrows the arrays, so it must not return those either.
    """
    as_tuple = typeof_impl.dispatch(tuple)
    typeof_impl.register(named_tuple)(lambda value, context: Reference(as_tuple(value, context)))
    return named_tuple


class Reference(types.Type):
    """Numba's type for a pointer to a named tuple."""

    def __init__(self, target: Any) -> None:
        self.target = target
        digest = hashlib.sha256(f"{target.fields}{target}".encode()).hexdigest()[:12]
        super().__init__(f"{target.instance_class.__name__}_{digest}")

    def field_type(self, name: str) -> Any:
        kind = self.target[self.target.fields.index(name)]
        return Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager[kind.target].get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:  # type: ignore[override]
        return kind.field_type(name) if name in kind.target.fields else None


@lower_getattr_generic(Reference)
def _read_field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    field = kind.field_type(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name))
    if isinstance(field, Reference):
        return address
    if not isinstance(field, types.Array):
        return _load_constant(builder, address)
    # Without an owner, the array's references are not counted.
    model = context.data_model_manager[field]
    array = ir.Constant(model.get_value_type(), None)
    paths = [[model.get_field_position(part)] for part in ("nitems", "itemsize", "data")]
    for part in ("shape", "strides"):
        paths += [[model.get_field_position(part), axis] for axis in range(field.ndim)]
    for path in paths:
        value = _load_constant(builder, cgutils.gep_inbounds(builder, address, 0, *path))
        array = builder.insert_value(array, value, path)
    return array


def _load_constant(builder: Any, address: Any) -> Any:
    """LLVM may keep the value in a register, since it knows that no store can change it."""
    value = builder.load(address)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@unbox(Reference)
def _from_python(kind: Reference, python_tuple: Any, unboxer: Any) -> NativeValue:
    context, builder = unboxer.context, unboxer.builder
    pointer = cgutils.alloca_once(builder, context.get_value_type(kind.target))
    python = context.subtarget(enable_nrt=False).get_python_api(builder)
    _fill(pointer, kind.target, python_tuple, python)
    return NativeValue(pointer, is_error=python.c_api_error())


def _fill(address: Any, kind: Any, value: Any, python: Any) -> None:
    """The caller's tuple keeps all that it holds alive until the kernel returns."""
    builder = python.builder
    if isinstance(kind, types.BaseNamedTuple):
        for position, field in enumerate(cast(Any, kind)):
            inner = cgutils.gep_inbounds(builder, address, 0, position)
            _fill(inner, field, python.tuple_getitem(value, position), python)
    elif isinstance(kind, types.Array):
        python.numba_array_adaptor(value, builder.bitcast(address, cgutils.voidptr_t))
    else:
        native = python.to_native_value(kind, value)
        builder.store(native.value, address)
        if native.cleanup:
            native.cleanup()
