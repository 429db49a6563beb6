class InputError(ValueError):
    """An input, a file or an option is at fault. The message says which, and what is allowed."""

    __module__ = "voxgray"


class DoseWarning(UserWarning):
    """Something that may matter for a dose. A result's record lists its warnings too."""

    __module__ = "voxgray"
