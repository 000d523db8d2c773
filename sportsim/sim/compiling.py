"""Compiling a pure function of the state, for work long enough to repay the half minute that it takes."""

import warnings
from collections.abc import Callable
from typing import Any

import torch

from sportsim.sim.state import map_scenes


class Compiled[**P, T]:
    """Compiles at the first call: into a CUDA graph on a GPU. With no compiler it runs the function as it is."""

    def __init__(self, function: Callable[P, T], device: torch.device) -> None:
        self.function, self.device = function, device
        self._compiled: Callable[P, T] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self.function, self.device)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        if self._compiled is None:
            return self._first_call(*args, **kwargs)
        if self.device.type != "cuda":
            return self._compiled(*args, **kwargs)
        torch.compiler.cudagraph_mark_step_begin()
        # A copy, since the graph's next run reuses its outputs.
        return packed(self._compiled(*args, **kwargs))

    def _first_call(self, *args: P.args, **kwargs: P.kwargs) -> T:
        def laid_out(*args: P.args, **kwargs: P.kwargs) -> T:
            return packed(self.function(*args, **kwargs))

        mode = "reduce-overhead" if self.device.type == "cuda" else None
        options: dict[str, Any] | None = None if mode else {"cpp_wrapper": True}
        self._compiled = torch.compile(laid_out, dynamic=False, mode=mode, options=options)
        # Every function shares the code of `laid_out`, of which torch would keep only eight versions.
        settings = torch._dynamo.config.patch(recompile_limit=128, allow_rnn=True)
        try:
            # torch's own deprecations are no concern of the caller's.
            with settings, warnings.catch_warnings(action="ignore"):
                return self(*args, **kwargs)
        except torch._dynamo.exc.TorchDynamoException:
            self._compiled = self.function
            return self(*args, **kwargs)


def packed[T](values: T) -> T:
    """A copy with each tensor laid out plainly. Another layout would have to be compiled for again."""
    return map_scenes(lambda value: value.clone(memory_format=torch.contiguous_format), values)
