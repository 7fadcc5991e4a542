"""What is made from exact inputs, and can be made again in any number system."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ..numeric.balls import Balls
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result, check_digits, settle

Built = TypeVar("Built")


class Rebuildable(Generic[Built]):
    """The base of a case and of every object. It is built once for each working precision."""

    _built: dict[Ops, Built]
    _searched: bool
    """Whether its values need integrals."""

    def _make(self, ops: Ops) -> Built:
        raise NotImplementedError

    def _build(self, ops: Ops) -> Built:
        if ops in self._built:
            return self._built[ops]
        built = self._make(ops)
        # Not the last try, nor a recording: each watches the terms go by, so it must compute them all.
        if type(ops) is Balls:
            self._built[ops] = built
        return built

    def _value(
        self,
        compute: Callable[[Built], Num | None],
        digits: int | None,
        exact: bool,
        searched: bool = False,
        nested: bool = False,
    ) -> Result:
        check_digits(digits, exact)
        nested = nested and self._searched
        return settle(lambda ops: compute(self._build(ops)), digits, exact, searched or self._searched, nested)
