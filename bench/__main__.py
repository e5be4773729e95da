"""The entry point. It imports only what Python has already loaded, until the path is safe."""

import os
import sys


def main() -> None:
    try:
        from bench import cli

        cli.main()
    except KeyboardInterrupt:  # before the command could handle it
        sys.exit(130)


def _demote_working_folder() -> None:
    """`python -m` puts it first, where a user's files would take the place of libraries.

    A project's checkout stays ahead of installed packages, so that its own revision is measured.
    """
    here = sys.path[0]
    if sys.flags.safe_path or not os.path.isdir(here) or not os.path.samefile(here, os.curdir):
        return

    def holds(*names: str) -> bool:
        return any(os.path.exists(os.path.join(here, name)) for name in names)

    is_ours = here == os.path.dirname(os.path.dirname(__file__))
    is_project = holds("pyproject.toml", "setup.py")
    if is_ours or (is_project and not holds("backends", "backends.py")):
        standard = os.path.dirname(os.__file__)
        sys.path.sort(key=lambda folder: not folder.startswith(standard) or "-packages" in folder)
    else:
        del sys.path[0]  # a user's model is still looked for there


if __name__ == "__main__":
    _demote_working_folder()
    main()
