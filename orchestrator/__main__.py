import sys
from pathlib import Path

# Children run this file under -P, which leaves a checkout off the path.
if (root := str(Path(__file__).resolve().parent.parent)) not in sys.path:
    sys.path.insert(0, root)

from orchestrator.cli import main

main()
