#!/usr/bin/env python3
from hosting.cli import main

if __name__ == "__main__":
    main()
