import gc
import sys
from pathlib import Path

# Child processes run this file under -P, which leaves a source checkout off `sys.path`.
if (root := str(Path(__file__).resolve().parent.parent)) not in sys.path:
    sys.path.insert(0, root)

from hosting import cli

if cli.is_supervised():
    gc.disable()  # until `report_ready`: imports trigger collections but make little garbage

cli.main()
