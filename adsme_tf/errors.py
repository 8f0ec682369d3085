"""The errors that users can mend. Each message is one line that names the file and the cause."""


class AdsmeError(Exception):
    """Bad input, as opposed to a fault in the package."""


class FootageError(AdsmeError):
    """A video or frame folder cannot be used."""


class StorageError(AdsmeError):
    """A model, cache or score file is missing, damaged or from a newer release."""


class WriteError(StorageError):
    """A file could not be written, as on a full disk. It ends a batch, since every other input would fail alike."""


class SheetError(AdsmeError):
    """A manifest, label sheet or database cannot be understood."""
