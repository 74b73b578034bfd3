"""`python -m triode script.py [ARGS]` runs a script with `import dace` served by Triode."""

import os
import runpy
import sys
import traceback

from triode._dace import importer


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] in ("-h", "--help"):
        print(f"usage: python -m triode SCRIPT [ARGS]\n\n{__doc__}", file=sys.stderr)
        return 2 if len(sys.argv) < 2 else 0
    del sys.argv[0]
    script = sys.argv[0]
    if not os.path.exists(script):
        print(f"error: there is no script '{script}'", file=sys.stderr)
        return 2
    importer.serve_everything()
    # It takes the place of the working folder, which -P leaves out.
    sys.path[: 0 if sys.flags.safe_path else 1] = [os.path.dirname(os.path.abspath(script))]
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception as error:
        # The frames that led to the script are not the user's.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
