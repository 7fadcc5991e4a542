"""What the classes of the hyperpriors share. `loghr-exact derive` writes each from its record in spec/continuous.py."""

from ..numeric.given import Given, spell
from ..numeric.ops import Num, Ops
from ..spec.continuous import HYPERPRIORS
from .arguments import Inputs
from .recipe import Recipe

_RECORDS = {record.class_name: record for record in HYPERPRIORS}


def _values(_: Ops, _kind: str, parameters: Inputs) -> tuple[Num, ...]:
    return tuple(value for _, value in parameters)


class Hyperprior(Recipe[tuple[Num, ...]]):
    _kind: str
    _parameters: Inputs

    def _choose(self, kind: str, **given: Given) -> None:
        parameters = tuple((p.keyword, p.domain.read(p.keyword, given[p.keyword])) for p in _RECORDS[kind].parameters)
        self.__dict__.update(_kind=kind, _parameters=parameters)
        self._start(_values, kind, parameters)

    def _model_on(self, quantity: str) -> str | None:
        """The model that has this hyperprior on the quantity of this name, if there is one."""
        record = _RECORDS[self._kind]
        return next((record.model_on(one) for one in record.on if one.name == quantity), None)

    def __repr__(self) -> str:
        return f"{self._kind}({', '.join(f'{name}={spell(value)}' for name, value in self._parameters)})"
