"""The wsis command: parse, call the library, print."""
