# SPDX-License-Identifier: LGPL-2.1-or-later
"""The module's own exceptions."""


class Error(RuntimeError):
    """A failure of the plugin or the GPU, or a buffer that does not fit its caps."""


class MissingMetaError(Error, LookupError):
    """The buffer does not carry the meta."""


class NotOnDeviceError(Error):
    """The buffer is in system memory."""
