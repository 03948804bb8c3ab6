#!/usr/bin/env python
from csagent.cli import main

if __name__ == "__main__":
    main()
