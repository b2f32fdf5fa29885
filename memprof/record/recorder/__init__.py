"""The C source of the recorder, the library that runs inside the program, and its build."""
