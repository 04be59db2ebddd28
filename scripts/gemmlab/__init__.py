"""What the scripts share. Only `charts`, and the modules that import it, need matplotlib."""
