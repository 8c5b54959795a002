"""An option is declared once, as a field of an `Options` class.

The command line, `autobook.toml`, the Python interface and the manual's tables all come from
that field, so they share its default and its check.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import MISSING
from typing import Any, NamedTuple, Self, dataclass_transform

import click

from autobook.errors import AutobookError


class Declaration(NamedTuple):
    #: MISSING if the option is required.
    default: Any
    kind: click.ParamType  # type: ignore[type-arg, unused-ignore]
    help: str
    #: Its names on the command line, the long one last.
    flags: tuple[str, ...]
    metavar: str | None
    #: In words, what happens if it is left out and its default is None.
    unset: str | None
    name: str = ""

    @property
    def repeats(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def key(self) -> str:
        """Its name in `autobook.toml`."""
        return self.flags[-1].removeprefix("--").replace("-", "_")

    def convert(self, value: Any) -> Any:
        """The checked value, from text or from a value that is converted already."""
        if value is None and self.default is None:
            return None
        if self.repeats:
            given = value if isinstance(value, list | tuple) else [value]
            if self.kind.is_composite and given and not isinstance(given[0], list | tuple):
                given = [given]
            return tuple(map(self._convert_one, given))
        return self._convert_one(value)

    def _convert_one(self, value: Any) -> Any:
        if self.kind is click.BOOL or isinstance(
            self.kind, click.types.IntParamType | click.types.FloatParamType
        ):
            # As text, 2.5 is not cut to 2 and True is not taken for 1.
            value = str(value)
        try:
            return self.kind(value)
        except click.BadParameter as error:
            raise AutobookError(error.message) from None

    def decorator(self) -> Callable[[Any], Any]:
        default = {} if self.default is MISSING else {"default": self.default}
        is_whole = isinstance(self.kind, click.types.IntParamType)
        return click.option(
            *self.flags,
            self.name,
            type=self.kind,
            help=f"{self.help}  [default: {self.unset}]" if self.unset else self.help,
            metavar=self.metavar or ("N" if is_whole else None),
            is_flag=self.kind is click.BOOL or None,
            multiple=self.repeats,
            required=self.default is MISSING,
            **default,
        )


def option(
    default: Any,
    kind: Any,
    help: str,
    *flags: str,
    metavar: str | None = None,
    unset: str | None = None,
) -> Any:
    """A field. Its flag is its name unless `flags` are given, and a default of () repeats it."""
    return Declaration(default, click.types.convert_type(kind), help, flags, metavar, unset)


def flag(help: str, *flags: str) -> Any:
    return option(False, click.BOOL, help, *flags)


@dataclass_transform(kw_only_default=True)
class Options:
    """Making one converts and checks every value. A wrong one is an AutobookError.

    It is no dataclass, because making those classes would slow the start of every command.
    """

    def __init__(self, **values: Any) -> None:
        for each in self.declarations():
            try:
                setattr(self, each.name, each.convert(values.pop(each.name, each.default)))
            except AutobookError as error:
                raise AutobookError(f"{each.name}: {error}") from None
        if values:
            raise TypeError(f"unexpected keyword argument {min(values)!r}")
        for kind in reversed(type(self).__mro__):
            if "check" in vars(kind):
                vars(kind)["check"](self)

    def check(self) -> None:
        """Refuse options that do not go together. Each class that has this method is asked."""

    @classmethod
    def declarations(cls) -> Iterator[Declaration]:
        """The class's own come first, and then those that it inherits."""
        for name in dict.fromkeys(name for base in cls.__mro__ for name in vars(base)):
            if isinstance(each := getattr(cls, name), Declaration):
                yield each._replace(name=name, flags=each.flags or (f"--{name.replace('_', '-')}",))

    @classmethod
    def like(cls, other: "Options", **own: Any) -> Self:
        """With those of the other's options that it also takes."""
        shared = vars(other).keys() & {each.name for each in cls.declarations()}
        return cls(**{name: getattr(other, name) for name in shared} | own)


def takes(kind: type[Options]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a click command the options of `kind`, which it receives together as `options`."""
    declarations = list(kind.declarations())

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def command(**values: Any) -> None:
            try:
                options = kind(**{each.name: values.pop(each.name) for each in declarations})
            except AutobookError as error:
                raise click.UsageError(str(error)) from None
            function(options=options, **values)

        for each in reversed(declarations):
            each.decorator()(command)
        return command

    return decorate
