"""The error and the warning that users see."""


class InputError(ValueError):
    """Input that cannot be used. Its message is one line that names the cause, and any fix."""


class ConvergenceWarning(UserWarning):
    """A fit stopped before it met its own test of convergence."""
