"""Spare the commands that read tables an import that they do not need."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _NoPandas:
    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("this command does without pandas", name=fullname)


@contextmanager
def without_pandas() -> Iterator[None]:
    """As if pandas were not installed, which it need not be.

    Where it is, pyarrow loads it just to ask whether each argument is one of its objects. That takes as long as
    200,000 rows.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
