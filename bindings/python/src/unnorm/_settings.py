"""The parameters of a class that are sizes or options of its C model."""

from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple

from ._arguments import real, whole
from ._describe import Option, describe
from ._model import Model


class Switch(NamedTuple):
    """An option of which a true or false parameter picks one of two choices."""

    name: str
    off: str
    on: str


class Setting(NamedTuple):
    """One such parameter. If its default is None, None stands for the library's default."""

    parameter: str
    name: str
    #: None for a size.
    option: Option | None
    switch: Switch | None
    is_whole: bool
    is_optional: bool

    def value_for_c(self, owner: object) -> Any:
        value = getattr(owner, self.parameter)
        if self.switch:
            return self.switch.on if value else self.switch.off
        if value is None and self.is_optional:
            return self.option.default if self.option else 0
        if self.is_whole or not self.option:
            return whole(self.parameter, value)
        return value if self.option.choices else real(self.parameter, value)

    def value_from_c(self, model: Model) -> Any:
        if not self.option:
            return (model.requested_size if self.is_optional else model.size)(self.name)
        value = (model.choice if self.option.choices else model.number)(self.name)
        if self.switch:
            return value == self.switch.on
        if value == self.option.default and self.is_optional:
            return None
        return int(value) if self.is_whole else value


@cache
def settings_of(cls: Any) -> list[Setting]:
    """The fields that are named as a size or an option, or are given one by ``_c_names``."""
    kind, settings = describe(cls._kind), []
    for field in fields(cls):
        target = cls._c_names.get(field.name, field.name)
        name, switch = (target.name, target) if isinstance(target, Switch) else (target, None)
        if name in kind.sizes or name in kind.options:
            traits = field.type in (int, int | None), field.default is None
            settings.append(Setting(field.name, name, kind.options.get(name), switch, *traits))
    return settings
