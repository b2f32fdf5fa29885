"""The compiler flags that instrument a program."""

COMPILE_FLAGS = (
    "-fmemory-profile",
    "-gmlt",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
)
LINK_FLAGS = ("-fmemory-profile", "-Wl,--build-id")
ALL_FLAGS = tuple(dict.fromkeys(COMPILE_FLAGS + LINK_FLAGS))
# Without the callbacks, clang 19 counts nothing.
HISTOGRAM_FLAGS = ("-mllvm", "-memprof-histogram", "-mllvm", "-memprof-use-callbacks")
