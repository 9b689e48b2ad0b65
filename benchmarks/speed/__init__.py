"""Our time beside that of other libraries, which the extra `peers` installs."""
