#!/usr/bin/env python3
from orchestrator.cli import main

if __name__ == "__main__":
    main()
