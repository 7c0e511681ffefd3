import sys

from llk_cli import main

sys.exit(main())
