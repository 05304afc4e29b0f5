import sys

from bssgui.cli import main

sys.exit(main())
