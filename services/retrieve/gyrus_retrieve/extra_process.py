"""What a further process of a retrieve worker runs. Its arguments are the pool, and a socket to its parent."""

import gc
import sys

from gyrus_retrieve.processes import follow_parent
from gyrus_retrieve.service import serve

if __name__ == "__main__":
    gc.freeze()
    follow_parent(int(sys.argv[2]))
    serve(sys.argv[1], is_extra=True)
