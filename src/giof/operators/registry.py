"""Registers giof's operators with `torch.library`, so that `torch.compile` and `torch.export` can record them.

`torch.library.custom_op` would not do. It imports the compiler on its first call, which takes over a second, and
under forward-mode autograd it gives a tangent of zero in silence. So each operator brings its own autograd kernel.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_LIBRARY = torch.library.Library("giof", "DEF")
#: The operators read values on the host, which a CUDA graph could not replay.
_TAGS = (torch.Tag.cudagraph_unsafe,)

#: Within this context, an operator goes on to the kernel of its device. An autograd kernel ends with that.
below_autograd = torch._C._AutoDispatchBelowAutograd


def register(
    schema: str, compute: Callable[..., Any], shapes: Callable[..., Any], autograd: Callable[..., Any] | None = None
) -> None:
    """Define `torch.ops.giof.NAME`.

    Args:
        compute: the operator on any device.
        shapes: makes empty results, for tensors that hold no values.
        autograd: is called first, and records the call. An operator on integers needs none.
    """
    name = _LIBRARY.define(schema, tags=_TAGS)
    _LIBRARY.impl(name, compute, "CompositeExplicitAutograd")
    torch.library.register_fake(f"giof::{name}", shapes, lib=_LIBRARY)
    if autograd:
        _LIBRARY.impl(name, autograd, "Autograd")


def is_recorded(*tensors: Tensor) -> bool:
    """Tell whether a compiler or a tracer is watching, or the tensors have no values to read."""
    if torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack():
        return True
    return any(tensor.is_meta or type(tensor) not in (Tensor, nn.Parameter) for tensor in tensors)
