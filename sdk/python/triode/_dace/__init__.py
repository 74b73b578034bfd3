"""DaCe's Python interface. docs/dace.md says what of it is here."""
