"""The register: a SQLite file of cheques, their images and their corrections."""

from chequefields.register.database import get_default_path
from chequefields.register.errors import ConflictError, ItemNotFoundError, StorageError
from chequefields.register.items import Correction, Item
from chequefields.register.queries import ItemFilter
from chequefields.register.recorder import BatchRecorder
from chequefields.register.store import Register

__all__ = [
    "BatchRecorder",
    "ConflictError",
    "Correction",
    "Item",
    "ItemFilter",
    "ItemNotFoundError",
    "Register",
    "StorageError",
    "get_default_path",
]
