"""The bundled site that `tse demo` crawls."""
