"""The exceptions of the register, besides `InputError`."""


class StorageError(OSError):
    """The register could not be read or written, as on a full disk. The transaction was rolled back."""


class ConflictError(Exception):
    """The item has changed since the revision on which a change was based."""


class ItemNotFoundError(LookupError):
    """The register has no item with this id."""
