"""Registers with numba the machine code for each of the primitives in primitives.py."""

import operator
from collections.abc import Iterator
from itertools import count
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

from search.jit.primitives import KernelArgs, bit_count, eight_bytes, forward, prefetch

_WORD = cgutils.intp_t


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
    options = [cgutils.int32_t(number) for number in (int(array.mutable), 3, 1)]  # to write, keep close, data
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(option.type for option in options)])
    builder.call(
        cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *options]
    )
    return context.get_dummy_value()


def _bit_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    word = context.cast(builder, arguments[0], signature.args[0], types.uint32)
    return builder.zext(builder.ctpop(word), _WORD)


def _eight_bytes(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    at = context.cast(builder, arguments[1], signature.args[1], types.intp)
    places = builder.sub(builder.extract_value(array.shape, 0), _WORD(7))
    places = builder.select(builder.icmp_signed(">", places, _WORD(0)), places, _WORD(0))
    result = cgutils.alloca_once_value(builder, _WORD(0))
    with builder.if_then(builder.icmp_unsigned("<", at, places), likely=True):
        address = builder.bitcast(builder.gep(array.data, [at]), _WORD.as_pointer())
        builder.store(builder.load(address, align=1), result)
    return builder.load(result)


class ForwardBuffer(types.MemoryView):  # type: ignore[misc]
    """A buffer that takes no negative index, which saves three instructions on every access."""


def _forward_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([*map(_forward_type, kind)], getattr(kind, "instance_class", None))
    return ForwardBuffer(kind.dtype, 1, "C", readonly=not kind.mutable)


def _forward(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_tuple(builder, signature.return_type, cgutils.unpack_tuple(builder, arguments[0]))


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.extract_value(array.shape, 0))
    return builder.gep(array.data, [index], inbounds=True)


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(_element(context, builder, signature, arguments))


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    value = context.cast(builder, arguments[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _element(context, builder, signature, arguments))
    return context.get_dummy_value()


class KernelArgsType(types.Type):  # type: ignore[misc]
    """In machine code, a KernelArgs is its `address`."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"KernelArgs[{item}]")


def _unbox_kernel_args(_: Any, kernel_args: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(kernel_args, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


def _kernel_args_length(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(builder.bitcast(arguments[0], _WORD.as_pointer()))


def _kernel_args_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = builder.bitcast(arguments[0], _WORD.as_pointer())
    item = builder.gep(table, [builder.load(builder.gep(table, [builder.add(arguments[1], _WORD(1))]))])
    words = (builder.load(builder.gep(item, [_WORD(at)])) for at in count())
    return _assembled(context, builder, signature.return_type, words)


def _assembled(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, types.BaseTuple):
        return context.make_tuple(builder, kind, [_assembled(context, builder, part, words) for part in kind])
    array = context.make_array(kind)(context, builder)
    size = _WORD(kind.dtype.bitwidth // 8)
    data = builder.inttoptr(next(words), array.data.type)
    context.populate_array(array, data=data, shape=[next(words)], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


type_callable(prefetch)(lambda _: lambda array, index: types.none)
lower_builtin(prefetch, types.Buffer, types.Integer)(_prefetch)

type_callable(bit_count)(lambda _: lambda word: types.intp)
lower_builtin(bit_count, types.Integer)(_bit_count)

type_callable(eight_bytes)(lambda _: lambda buffer, at: types.intp)
lower_builtin(eight_bytes, types.Buffer, types.Integer)(_eight_bytes)

type_callable(forward)(lambda _: _forward_type)
lower_builtin(forward, types.BaseTuple)(_forward)
register_model(ForwardBuffer)(models.ArrayModel)
lower_builtin(operator.getitem, ForwardBuffer, types.Integer)(_load)
lower_builtin(operator.setitem, ForwardBuffer, types.Integer, types.Any)(_store)

register_model(KernelArgsType)(models.OpaqueModel)
typeof_impl.register(KernelArgs)(lambda args, _: KernelArgsType(_forward_type(typeof(args[0]))))
unbox(KernelArgsType)(_unbox_kernel_args)
type_callable(len)(lambda _: lambda args: types.intp if isinstance(args, KernelArgsType) else None)
lower_builtin(len, KernelArgsType)(_kernel_args_length)
type_callable(operator.getitem)(
    lambda _: lambda args, at: args.item if isinstance(args, KernelArgsType) else None
)
lower_builtin(operator.getitem, KernelArgsType, types.Integer)(_kernel_args_item)
