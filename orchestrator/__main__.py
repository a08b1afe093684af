import gc
import sys
from pathlib import Path

# Children run this file under -P, which leaves a checkout off the path.
if (root := str(Path(__file__).resolve().parent.parent)) not in sys.path:
    sys.path.insert(0, root)

from hosting import cli

if cli.is_supervised():
    gc.disable()  # until it is ready: imports make next to no garbage, yet set off collections

cli.main()
