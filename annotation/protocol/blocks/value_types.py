"""The types of value that blocks show.

Each validates a field, finds its images, and drops what annotators must not see.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from annotation.errors import BadInput
from annotation.protocol.values import as_text, from_cell
from annotation.text import listing, quote

ImageMap = Callable[[str], Any]


class ValueType:
    """One text or number, unless a subclass says otherwise."""

    @property
    def holds_images(self) -> bool:
        return False

    def clean(self, value: Any) -> Any:
        if isinstance(value, list | dict):
            raise BadInput(f"must be text, not {quote(value)}")
        return value

    def rebuild(self, value: Any, image: ImageMap, *, private: bool) -> Any:
        """A clean value with every image replaced. Keys that the type does not name are kept only if `private`."""
        return value


class Text(ValueType):
    def clean(self, value: Any) -> Any:
        return value if type(value) is str else as_text(super().clean(value))


class Attributes(ValueType):
    def clean(self, value: Any) -> Any:
        for entry in value.values() if isinstance(value, dict) else [value]:
            for part in entry if isinstance(entry, list) else [entry]:
                super().clean(part)
        return value


class Images(ValueType):
    """Always stored as a list, so that a column has one type."""

    @property
    def holds_images(self) -> bool:
        return True

    def clean(self, value: Any) -> Any:
        value = from_cell(value)
        paths = value if isinstance(value, list) else [value] if as_text(value).strip() else []
        if not all(isinstance(path, str) and path.strip() for path in paths):
            raise BadInput(f"must be an image's path or a JSON list of paths, not {quote(value)}")
        return [path.strip() for path in paths]

    def rebuild(self, value: Any, image: ImageMap, *, private: bool) -> Any:
        return [image(path) for path in value or ()]


@dataclass(frozen=True)
class Entries(ValueType):
    keys: Mapping[str, ValueType]
    bare_text: bool = False
    """Whether an entry may also be just a text."""

    @property
    def holds_images(self) -> bool:
        return any(value.holds_images for value in self.keys.values())

    def clean(self, value: Any) -> Any:
        value = from_cell(value) if value not in (None, "") else []
        if not isinstance(value, list):
            raise BadInput(f"must be a JSON list of {{{listing(self.keys)}}}, not {quote(value)}")
        return [self._clean_entry(number, entry) for number, entry in enumerate(value, 1)]

    def _clean_entry(self, number: int, entry: Any) -> Any:
        if self.bare_text and isinstance(entry, str):
            return entry
        if not isinstance(entry, dict) or not entry.keys() & self.keys.keys():
            raise BadInput(f"entry {number} must have the keys {{{listing(self.keys)}}}, not {quote(entry)}")
        clean = dict(entry)
        for key in self.keys:
            try:
                if key in entry:
                    clean[key] = self.keys[key].clean(entry[key])
            except BadInput as error:
                raise BadInput(f"entry {number}, {quote(key)} {error.detail}") from None
        return clean

    def rebuild(self, value: Any, image: ImageMap, *, private: bool) -> Any:
        return [
            {
                key: self.keys[key].rebuild(part, image, private=private) if key in self.keys else part
                for key, part in entry.items()
                if private or key in self.keys
            }
            if isinstance(entry, dict)
            else entry
            for entry in value or ()
        ]
