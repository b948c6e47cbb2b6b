"""The `warpmem` command of a wheel, which starts the tool with this environment's Python and compilers."""

import os
import signal
import sys
import sysconfig

from ._paths import PREFIX, ptxas_path


def main() -> None:
    os.environ.update(WARPMEM_PYTHON=sys.executable, WARPMEM_WHEEL_TOOLKIT=str(ptxas_path().parent.parent))
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    # Python ignores these, and the tool and its programs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PREFIX / "bin/warpmem", ["warpmem", *sys.argv[1:]])
