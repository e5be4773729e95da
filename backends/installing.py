"""How a user adds one of the package's extras."""


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]"'
