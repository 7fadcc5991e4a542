"""The source that follows from the records of the hyperpriors. It is written out so that type checkers can read it."""

from collections.abc import Mapping

from ..spec.continuous import HYPERPRIORS, QUANTITIES, Hyperprior, Quantity


def _class(record: Hyperprior) -> str:
    keywords = [parameter.keyword for parameter in record.parameters]
    signature = ", ".join(["self", *["*"] * (not record.takes_positions), *(f"{name}: Given" for name in keywords)])
    summary = record.wording.format_map({name: f"`{name}`" for name in keywords}).removesuffix(",")
    quantities = " or ".join(f"the {quantity.words}" for quantity in record.on)
    return (
        f"class {record.class_name}(Hyperprior):\n"
        f'    """For {quantities}: {summary}."""\n\n'
        f"    def __init__({signature}) -> None:\n"
        f'        self._choose("{record.class_name}", {", ".join(f"{name}={name}" for name in keywords)})\n'
    )


def _union(quantity: Quantity) -> str:
    classes = " | ".join(record.class_name for record in HYPERPRIORS if quantity in record.on)
    return f"{quantity.name.title().replace('_', '')}Prior = {classes}\n"


def hyperprior_classes() -> str:
    imports = "from ..numeric.given import Given\nfrom .hyperprior import Hyperprior\n"
    return "\n\n".join([imports, *map(_class, HYPERPRIORS), "".join(map(_union, QUANTITIES))])


def hyperprior_names() -> str:
    return f'CLASSES = "{" ".join(record.class_name for record in HYPERPRIORS)}"\n'


def type_stub(homes: Mapping[str, str]) -> str:
    """__init__.pyi: the public names, which the package itself loads only on first use."""
    homes = {**homes, **{record.class_name: ".objects.hyperprior_classes" for record in HYPERPRIORS}}
    imports = sorted(f"from {module} import {name} as {name}\n" for name, module in homes.items())
    return "".join(imports) + "\n__version__: str\n"
